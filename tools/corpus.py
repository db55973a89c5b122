"""The starter's posts and labels, read from a folder of research data that is not in this repository."""

import csv
import lzma
import random
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from normalizer import english
from normalizer.labels import LabelCounts, LabelledPost, Labels, SpanRecord, read_labels, read_spans
from state.text.characters import fold

SPANS = Path(__file__).parent / "model-labelled-spans.tsv"
_HELD_OUT = {"tweets": 3, "posts": 12}  # Percent. Further spans are labelled in these posts alone.
_OWN_WORDS = re.compile(r"l+o+l|l+m+f*a+o|o+m+f*g")  # Acronyms by origin, and words of their own by now.


class SourcedSpan(SpanRecord, kw_only=True):
    source: str


@dataclass(frozen=True)
class Corpus:
    """`data` holds tweets/, posts/ and spans/. The source of posts that `without` names is left out, labels and all."""

    data: Path
    without: str | None = None
    step: int = 1  # Only every so many posts are learned.

    @cached_property
    def sources(self) -> dict[str, list[str]]:
        """The tweets' periods, oldest first, and then each source of recent posts."""
        paths = [path for folder in _HELD_OUT for path in sorted((self.data / folder).glob("*.txt.xz"))]
        return {path.name.partition(".")[0]: _lines(path) for path in paths}

    @cached_property
    def given_spans(self) -> list[SourcedSpan]:
        return [msgspec.json.decode(line, type=SourcedSpan) for line in _lines(self.data / "spans/train.jsonl.xz")]

    def own_spans(self) -> Iterator[SourcedSpan]:
        """Those of `SPANS`, which holds their positions and no text of any post."""
        with SPANS.open(newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                text, forms = self.sources[row["source"]][int(row["line"]) - 1], row["forms"].split("|")
                fields = row | {"text": text, "forms": forms if row["forms"] else []}
                yield msgspec.convert(fields, SourcedSpan, strict=False)

    def posts(self) -> list[str]:
        """To learn from, in order. No labelled post is among them, so the ranker trains on unseen posts."""
        dev = read_spans((self.data / "spans/dev.jsonl").read_text().split("\n"), "dev.jsonl")
        labelled = {span.text for span in (*self.given_spans, *dev)}
        tweets, recent = list[str](), list[str]()
        for source, posts in self.sources.items():
            is_recent = (self.data / f"posts/{source}.txt.xz").exists()
            share = _HELD_OUT["posts" if is_recent else "tweets"]
            if source != self.without:
                kept = (post for post in posts if post not in labelled and zlib.crc32(post.encode()) % 100 >= share)
                (recent if is_recent else tweets).extend(kept)
        random.Random(0).shuffle(recent)
        return (tweets + recent)[:: self.step]

    def labels(self) -> Labels:
        words, acronyms = (read_labels([path]).counts.listed for path in (english.MODEL_LABELLED, english.ACRONYMS))
        known = {word for word, _ in acronyms}
        spans = [span for span in (*self.given_spans, *self.own_spans()) if span.source != self.without]
        return Labels(
            [by_convention(span, known) for span in spans], LabelCounts(listed=words + acronyms, acronyms=acronyms)
        )


def by_convention(span: SpanRecord, acronyms: set[str]) -> LabelledPost:
    """Only listed acronyms must be expanded, and a disguised word is for the `masked` kind of edit to restore."""
    word = fold(span.text[span.start : span.end])
    if span.kind == "masked" or (span.kind == "acronym" and word not in acronyms):
        stays = span.forms == ["?"] or _OWN_WORDS.match(word)
        span = msgspec.structs.replace(span, kind="keep" if stays else "optional")
    return span.as_post()


def _lines(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().split("\n")[:-1]
