"""The normalizer that users call."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TypeVar, Unpack

from normalizer import english
from normalizer.decoder import Decoder
from normalizer.editing import Choice, apply_choices
from normalizer.never_write import NeverWrite, built_in
from normalizer.preferences import Options, Preferences, as_words
from normalizer.results import Result, Variant
from state.model import Model
from state.snapshot import Snapshot
from state.text.characters import fold
from state.text.tokenizer import tokenize

Value = TypeVar("Value")
_BATCH_POSTS, _BATCH_CHARACTERS = 5000, 1_000_000


class Normalizer:
    """Answers from one snapshot in memory. Safe to share between threads.

    `threshold` is the confidence that an edit needs. Words in `protect` are never changed, and those in `pin`
    always become what it says. `never_write` replaces the built-in list of slurs.
    """

    def __init__(
        self, snapshot: Snapshot, *, never_write: Iterable[str] | None = None, **preferences: Unpack[Options]
    ) -> None:
        self.snapshot = snapshot
        self.version = snapshot.version.number if snapshot.version else 0
        self._preferences = Preferences().with_options(preferences)
        self._never_write = built_in() if never_write is None else NeverWrite(as_words(never_write))
        self._decoder = Decoder(snapshot, self._never_write)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        never_write: Iterable[str] | None = None,
        **preferences: Unpack[Options],
    ) -> "Normalizer":
        """The current version of a model in a folder or at a Redis URL, or else the bundled starter."""
        return cls(Model(model or english.STARTER).snapshot(), never_write=never_write, **preferences)

    def normalize(self, text: str, **preferences: Unpack[Options]) -> Result:
        """Everything outside an edit comes back as it was. Options add to those given at loading."""
        return self.normalize_many([text], **preferences)[0]

    def normalize_many(self, texts: Iterable[str], **preferences: Unpack[Options]) -> list[Result]:
        """The same for many posts, many times faster than one by one."""
        if isinstance(texts, str):
            raise TypeError("normalize_many takes a list of posts: for one post, call normalize")
        chosen = self._preferences.with_options(preferences)
        return [result for batch in _batches(texts) for result in self._normalize_batch(batch, chosen)]

    def normalize_column(self, values: Iterable[Value], **preferences: Unpack[Options]) -> list[Value | str]:
        """The normalized texts alone, as for a pandas column. Missing values stay as they are."""
        cells: list[Value | str] = list(values)
        rows = [row for row, cell in enumerate(cells) if isinstance(cell, str)]
        for row, result in zip(
            rows, self.normalize_many((str(cells[row]) for row in rows), **preferences), strict=True
        ):
            cells[row] = result.text
        return cells

    def warm_up(self) -> None:
        """Build now what the first queries would otherwise wait for."""
        self.normalize("qzx qzxw 2")
        self.standard_forms("")

    @cached_property
    def lexicon(self) -> dict[str, list[Variant]]:
        """Each standard word's learned spellings, commonest first."""
        return self._decoder.variants_by_standard()

    def variants(self, word: str) -> list[Variant]:
        return self.lexicon.get(fold(word), [])

    def standard_forms(self, word: str) -> list[Variant]:
        """What this spelling usually stands for."""
        return self._by_variant.get(fold(word), [])

    @cached_property
    def _by_variant(self) -> dict[str, list[Variant]]:
        by_variant: dict[str, list[Variant]] = {}
        for variant in chain.from_iterable(self.lexicon.values()):
            by_variant.setdefault(variant.variant, []).append(variant)
        return by_variant

    def _normalize_batch(self, texts: list[str], preferences: Preferences) -> list[Result]:
        tokens = tokenize(texts)
        found = self._decoder.choose(tokens, preferences.threshold, preferences.kinds, preferences.alternatives)
        choices = {choice.first: choice for choice in found}
        if preferences.protected:
            keys = tokens.keys.tolist()
            choices = {
                at: choice
                for at, choice in choices.items()
                if preferences.protected.isdisjoint(keys[at : choice.last + 1])
            }
            pinned = preferences.pinned
            choices |= {
                at: Choice(at, at, pinned[key], 1.0, "spelling", ()) for at, key in enumerate(keys) if key in pinned
            }
        return apply_choices(texts, tokens, [choices[at] for at in sorted(choices)], self.version)


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    rest = iter(texts)
    while posts := list(islice(rest, _BATCH_POSTS)):
        for kind in set(map(type, posts)):
            if not issubclass(kind, str):
                raise TypeError(
                    f"a post must be a str, not {kind.__name__}: normalize_column lets missing values through"
                )
        size = max(1, len(posts) * _BATCH_CHARACTERS // (1 + sum(map(len, posts))))
        yield from (posts[start : start + size] for start in range(0, len(posts), size))
