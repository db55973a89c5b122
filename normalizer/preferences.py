"""What a caller may ask of the normalizer. `tmrw --help` reads the defaults here, so numba is imported late."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypedDict, get_args

from normalizer.results import Kind

THRESHOLD = 0.4
KINDS: tuple[Kind, ...] = get_args(Kind)
DEFAULT_KINDS = frozenset({"spelling", "acronym"})


class Options(TypedDict, total=False):
    threshold: float | None  # The confidence that an edit needs.
    kinds: Iterable[str] | None  # The kinds of edit to make. One string may list several, with commas between.
    alternatives: int  # How many other readings each edit lists.
    protect: Iterable[str]  # Words that are never changed.
    pin: Mapping[str, str]  # Words that always get this replacement.


@dataclass(frozen=True)
class Preferences:
    threshold: float = THRESHOLD
    kinds: frozenset[str] = DEFAULT_KINDS
    alternatives: int = 0
    protected: frozenset[int] = frozenset()  # Keys of the words that the ranker may not touch, pinned ones too.
    pinned: Mapping[int, str] = field(default_factory=dict)

    def with_options(self, options: Options) -> "Preferences":
        if not options:
            return self
        from state.text.keys import keys_of

        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"there is no option {min(unknown)!r}: use {', '.join(Options.__annotations__)}")
        threshold = options.get("threshold")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold is {threshold}, but it is a probability: give 0 to 1")
        protected, pinned = self.protected, self.pinned
        if pin := options.get("pin"):
            pinned = {**pinned, **dict(zip(keys_of(list(pin)).tolist(), pin.values(), strict=True))}
            protected = protected.union(pinned)
        if protect := as_words(options.get("protect", ())):
            keys = set(keys_of(protect).tolist())
            protected, pinned = protected | keys, {key: form for key, form in pinned.items() if key not in keys}
        alternatives = max(0, options.get("alternatives", self.alternatives))
        kinds = options.get("kinds")
        return Preferences(
            self.threshold if threshold is None else threshold,
            self.kinds if kinds is None else parse_kinds(kinds),
            alternatives,
            protected,
            pinned,
        )


def parse_kinds(kinds: Iterable[str]) -> frozenset[str]:
    names = frozenset(kinds.lower().replace(",", " ").split() if isinstance(kinds, str) else kinds)
    if unknown := names.difference(KINDS):
        raise ValueError(f"there is no kind of edit {min(unknown)!r}: choose among {', '.join(KINDS)}")
    return names


def as_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"give a list of words, not the one string {words!r}")
    return list(words)
