"""Pins, rejections and protections, whether a model stores them or a caller gives them as options."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from operator import attrgetter

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from normalizer.decisions.phrases import POSSESSIVE, PhraseIndex, canonical
from normalizer.editing import Choice
from normalizer.results import Kind
from state.decisions import Decision
from state.text.tokenizer import Tokens

_first, _last = attrgetter("first"), attrgetter("last")


class Rule(Struct, frozen=True, gc=False):
    """All that holds for one word or phrase."""

    pin: str | None = None
    is_protected: bool = False  # No edit may touch it.
    is_name: bool = False  # A protected name may still be part of a longer one that is mended.
    rejects_all: bool = False  # No edit may be made within it, though it may be part of a longer one.
    rejected: frozenset[str] = frozenset()

    def possessive(self) -> Rule:
        if self.pin is None and not self.rejected:
            return self
        rejected = frozenset(form + POSSESSIVE for form in self.rejected)
        return replace(self, pin=self.pin and self.pin + POSSESSIVE, rejected=rejected)


_PROTECTED, _WATCHED = Rule(is_protected=True), Rule(is_protected=True, is_name=True)


class Rules:
    """A rule holds for its word's possessive too, unless that has a rule of its own."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        """The keys are `canonical`."""
        self._rules = {word + POSSESSIVE: rule.possessive() for word, rule in rules.items()} | dict(rules)
        self.pins = {word: rule.pin for word, rule in rules.items() if rule.pin is not None}

    @classmethod
    def of_options(cls, protect: Iterable[str], pin: Mapping[str, str]) -> Rules:
        rules = {canonical(word): Rule(pin=form) for word, form in pin.items()}
        rules |= dict.fromkeys(map(canonical, protect), _PROTECTED)
        rules.pop("", None)
        return cls(rules)

    @classmethod
    def of_decisions(cls, decisions: Iterable[Decision]) -> Rules:
        rules: dict[str, Rule] = {}
        for decision in decisions:
            word = canonical(decision.word)
            rule = rules.get(word, Rule())
            if decision.action == "pin":
                rules[word] = Rule(pin=decision.form)
            elif decision.action in ("protect", "watch"):
                rules[word] = _WATCHED if decision.action == "watch" else _PROTECTED
            elif decision.action == "reject" and decision.form is None:
                rules[word] = replace(rule, pin=None, rejects_all=True)
            elif decision.action == "reject":
                form = canonical(decision.form or "")
                pin = None if canonical(rule.pin or "") == form else rule.pin
                rules[word] = replace(rule, pin=pin, rejected=rule.rejected | {form})
        return cls(rules)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def leaves(self, variant: str, form: str) -> bool:
        """Whether a learned mapping is left to stand: it is neither barred, nor settled by a pin."""
        variant = canonical(variant)
        rule = self._rules.get(variant)
        if rule and (rule.pin is not None or rule.is_protected or rule.rejects_all or canonical(form) in rule.rejected):
            return False
        return " " not in variant or not any(self._rules.get(word) == _PROTECTED for word in variant.split())

    def apply(self, tokens: Tokens, choices: list[Choice], mendings: list[Choice] | None = None) -> list[Choice]:
        """The choices, in order of token, with those that are barred taken out and the pins put in.

        Mendings of watched names overrule the other choices, and are overruled by the rules.
        """
        size = len(tokens.keys)
        if not self._rules or not (self.pins or choices or mendings):
            return _overruled(choices, mendings or [], size)
        # Without pins, a match matters only where it touches a choice.
        touching = None if self.pins else _spans([*choices, *(mendings or ())])
        if not len(matches := self._indexed[0].find(tokens, touching)):
            return _overruled(choices, mendings or [], size)
        _, rules, traits = self._indexed
        is_protection, is_name = traits[matches[:, 2]].T
        choices, others = _clear_of(choices, matches[is_protection], size), matches[~is_protection].tolist()
        pinned = [match for match in others if rules[match[2]].pin is not None]
        # For each token, whether a protection holds both it and the token before.
        is_bound = _covered(matches[is_protection] + (1, 0, 0), size) if pinned or mendings else b""
        if mendings:
            mendings = [c for c in mendings if not (is_bound[c.first] or is_bound[c.last + 1])]
            choices = _overruled(choices, _clear_of(mendings, matches[is_protection & ~is_name], size), size)
        for first, last, number in others:
            if rules[number].pin is None:
                within = slice(bisect_left(choices, first, key=_first), bisect_right(choices, last, key=_first))
                if within.start < within.stop:
                    choices[within] = _unrejected(tokens, first, last, choices[within], rules[number])
        return _overruled(choices, list(_pins(tokens, is_bound, pinned, rules)), size)

    @cached_property
    def _indexed(self) -> tuple[PhraseIndex, list[Rule], np.ndarray]:
        rules = list(self._rules.values())
        return PhraseIndex(list(self._rules)), rules, np.array([(rule.is_protected, rule.is_name) for rule in rules])


def _spans(choices: list[Choice]) -> np.ndarray:
    return np.column_stack([np.fromiter(map(end, choices), np.int64, len(choices)) for end in (_first, _last)])


def _covered(spans: np.ndarray, token_count: int) -> bytes:
    """For each token and one more, whether it lies in a span: a row that begins with a first and a last token."""
    opened, closed = (np.bincount(places, minlength=token_count + 1) for places in (spans[:, 0], spans[:, 1] + 1))
    return ((opened - closed).cumsum() > 0).tobytes()


def _clear_of(choices: list[Choice], spans: np.ndarray, token_count: int) -> list[Choice]:
    """The choices that touch none of these spans."""
    if not len(spans) or not choices:
        return list(choices)
    covered = _covered(spans, token_count)
    return [c for c in choices if not (covered[c.first] or (c.last > c.first and any(covered[c.first : c.last + 1])))]


def _overruled(choices: list[Choice], stronger: list[Choice], token_count: int) -> list[Choice]:
    """Both lists as one, in order of token. Where two overlap, the stronger stays."""
    if not stronger:
        return choices
    return sorted(_clear_of(choices, _spans(stronger), token_count) + stronger, key=_first)


def _pins(tokens: Tokens, is_bound: bytes, matches: list[list[int]], rules: list[Rule]) -> Iterator[Choice]:
    """From left to right, the longest at each place. A pin gives way to a protection, unless it spans all of that."""
    done = -1
    for first, last, number in sorted(matches, key=lambda match: (match[0], -match[1])):
        if first > done and not (is_bound[first] or is_bound[last + 1]):
            form, done = rules[number].pin or "", last
            yield Choice(first, last, form, 1.0, _kind_of_pin(_spelled(tokens, first, last), form), ())


def _kind_of_pin(word: str, form: str) -> Kind:
    return "acronym" if " " in form and word == "".join(part[0] for part in canonical(form).split()) else "spelling"


def _unrejected(tokens: Tokens, first: int, last: int, choices: list[Choice], rule: Rule) -> list[Choice]:
    """Of the choices that begin within a match, those that its rule allows."""
    inside = [choice for choice in choices if choice.last <= last]
    if rule.rejects_all or _spelled(tokens, first, last, inside) in rule.rejected:
        return [choice for choice in choices if choice.last > last]
    if len(inside) == 1 and (inside[0].first, inside[0].last) == (first, last) and inside[0].others:
        others = [other for other in inside[0].others if canonical(other[0]) not in rule.rejected]
        return [replace(inside[0], others=others)]
    return choices


def _spelled(tokens: Tokens, first: int, last: int, choices: Iterable[Choice] = ()) -> str:
    """The canonical text of these tokens, once these choices within them are made."""

    def between(start: int, end: int) -> str:
        return tokens.characters.folded[start:end].tobytes().decode("utf-32-le", "replace")

    text, done = "", tokens.starts[first]
    for choice in choices:
        text, done = text + between(done, tokens.starts[choice.first]) + choice.form, tokens.ends[choice.last]
    return canonical(text + between(done, tokens.ends[last]))
