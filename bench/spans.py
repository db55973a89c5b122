"""Scores a normalizer on labelled spans. An edit is wrong unless it gives one of its span's forms."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from normalizer import Normalizer
from state.text.characters import fold
from tools.corpus import SourcedSpan


class Outcome(NamedTuple):
    span: SourcedSpan
    written: str | None  # What replaced the span, if anything did.

    @property
    def is_error(self) -> bool:
        """A wrong edit, or a missed variant."""
        return self.written not in self.span.forms and (self.written is not None or self.span.kind == "variant")


FIGURES = ("Edits wrong", "Variants mended", "Acronyms expanded")


def dev_spans(data: Path) -> list[SourcedSpan]:
    return msgspec.json.Decoder(SourcedSpan).decode_lines((data / "spans/dev.jsonl").read_bytes())


def outcomes(normalizer: Normalizer, spans: Sequence[SourcedSpan], threshold: float | None = None) -> list[Outcome]:
    found = []
    for span, result in zip(
        spans, normalizer.normalize_many([s.text for s in spans], threshold=threshold), strict=True
    ):
        forms = [edit.replacement for edit in result.edits if edit.start < span.end and edit.end > span.start]
        found.append(Outcome(span, fold(" ".join(forms)) if forms else None))
    return found


def figures(found: Sequence[Outcome]) -> list[str]:
    spans = Counter(span.kind for span, _ in found)
    right = Counter(span.kind for span, form in found if form in span.forms)
    edits = sum(form is not None for _, form in found)
    mended = (right[kind] / max(1, spans[kind]) for kind in ("variant", "acronym"))
    return [f"{share:.1%}" for share in (1 - right.total() / max(1, edits), *mended)]
