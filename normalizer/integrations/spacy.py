"""A spaCy component, which spaCy finds by its entry point: `nlp.add_pipe("tmrw_normalizer")`.

spaCy imports this module whenever it makes a pipeline, so the normalizer is imported only when the component is added.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from normalizer.results import Edit

if TYPE_CHECKING:
    from normalizer.normalizer import Normalizer

MERGED = " "  # The norm of a token that has joined the one before it. spaCy reads an empty norm as not set.


class NormSetter:
    """Sets `norm_`, in lower case as spaCy does, on each token that an edit touches. The text and tokens stay."""

    def __init__(self, normalizer: Normalizer, tokenizer: Any) -> None:
        self.normalizer, self._tokenizer = normalizer, tokenizer

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            texts = [doc.text for doc in batch]
            for doc, text, result in zip(batch, texts, self.normalizer.normalize_many(texts), strict=True):
                for first, end, edits in _by_tokens(doc, result.edits):
                    self._set_norms(doc[first:end], text, edits)
                yield doc

    def _set_norms(self, span: Any, text: str, edits: list[Edit]) -> None:
        pieces, at = [], span.start_char
        for edit in edits:
            pieces += [text[at : edit.start], edit.replacement]
            at = edit.end
        normalized = "".join([*pieces, text[at : span.end_char]])
        # spaCy cuts "dont" in two, as it does "don't", and then each half gets its own norm.
        norms = [token.norm_ for token in self._tokenizer(normalized)]
        if len(norms) != len(span):
            norms = [normalized.lower(), *[MERGED] * (len(span) - 1)]
        for token, norm in zip(span, norms, strict=True):
            token.norm_ = norm or MERGED


@Language.factory(
    "tmrw_normalizer",
    assigns=["token.norm"],
    default_config={
        "model": None,
        "language": None,
        "follow": False,
        "threshold": None,
        "kinds": None,
        "protect": [],
        "pin": {},
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    language: str | None,
    follow: bool,
    threshold: float | None,
    kinds: list[str] | None,
    protect: list[str],
    pin: dict[str, str],
) -> NormSetter:
    from normalizer.normalizer import Normalizer

    normalizer = Normalizer.load(
        model, language=language, follow=follow, threshold=threshold, kinds=kinds, protect=protect, pin=pin
    )
    return NormSetter(normalizer, nlp.tokenizer)


def _by_tokens(doc: Doc, edits: list[Edit]) -> list[tuple[int, int, list[Edit]]]:
    """The runs of tokens that edits touch. Edits that share a token are in one run."""
    starts = [token.idx for token in doc] if edits else []
    runs: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        first, end, own = bisect_right(starts, edit.start) - 1, bisect_left(starts, edit.end), [edit]
        if runs and first < runs[-1][1]:
            first, _, earlier = runs.pop()
            own = [*earlier, edit]
        runs.append((first, end, own))
    return runs
