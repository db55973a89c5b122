"""What a caller may ask of the normalizer. `tmrw --help` reads the defaults here, so numba is imported late."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from normalizer.results import KINDS

if TYPE_CHECKING:
    from normalizer.decisions.rules import Rules

DEFAULT_KINDS = frozenset({"spelling", "acronym"})


class Options(TypedDict, total=False):
    threshold: float | None  # The confidence that an edit needs.
    kinds: Iterable[str] | None  # The kinds of edit to make. One string may list several, with commas between.
    alternatives: int  # How many other readings each edit lists.
    protect: Iterable[str]  # Words and phrases that are never changed.
    pin: Mapping[str, str]  # Words and phrases that always get this replacement.


@dataclass(frozen=True)
class Preferences:
    threshold: float | None = None  # Each ranker has its own default.
    kinds: frozenset[str] = DEFAULT_KINDS
    alternatives: int = 0
    rules: tuple[Rules, ...] = ()  # Each overrules those before it.

    def with_options(self, options: Options) -> Preferences:
        if not options:
            return self
        from normalizer.decisions.rules import Rules

        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"there is no option {min(unknown)!r}: use {', '.join(Options.__annotations__)}")
        threshold = options.get("threshold")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold is {threshold}, but it is a probability: give 0 to 1")
        protect, pin = as_words(options.get("protect", ())), options.get("pin") or {}
        alternatives = max(0, options.get("alternatives", self.alternatives))
        kinds = options.get("kinds")
        return Preferences(
            self.threshold if threshold is None else threshold,
            self.kinds if kinds is None else parse_kinds(kinds),
            alternatives,
            (*self.rules, Rules.of_options(protect, pin)) if protect or pin else self.rules,
        )


def as_plain_data(options: Options) -> Options:
    """A copy that holds no iterator and nothing of the caller's, so that it can be used again and pickled."""
    plain = options.copy()
    if "protect" in options:
        plain["protect"] = as_words(options["protect"])
    if options.get("pin"):
        plain["pin"] = dict(options["pin"])
    if (kinds := options.get("kinds")) is not None:
        plain["kinds"] = sorted(parse_kinds(kinds))
    if (threshold := options.get("threshold")) is not None:
        plain["threshold"] = float(threshold)
    if "alternatives" in options:
        plain["alternatives"] = int(options["alternatives"])
    return plain


def parse_kinds(kinds: Iterable[str]) -> frozenset[str]:
    names = frozenset(kinds.lower().replace(",", " ").split() if isinstance(kinds, str) else kinds)
    if unknown := names.difference(KINDS):
        raise ValueError(f"there is no kind of edit {min(unknown)!r}: choose among {', '.join(KINDS)}")
    return names


def as_words(words: Iterable[str]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"give a list of words, not the one string {words!r}")
    return list(words)
