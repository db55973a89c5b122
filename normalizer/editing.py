"""Writes chosen forms into the original text, in the original's letter case."""

import re
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

import numpy as np
from msgspec import Struct

from normalizer.results import Alternative, Edit, Kind, Result
from state.text.tokenizer import Tokens

_NEARBY = 8  # Characters.
_CAMEL_CASE = re.compile(r"[A-Z][a-z]+[A-Z][a-z]{2}")
_PRONOUN = re.compile(r"\bi\b")


class Choice(Struct, gc=False):
    """A form for the tokens `first` to `last`."""

    first: int
    last: int
    form: str
    confidence: float
    kind: Kind
    others: Sequence[tuple[str, float]]


def apply_choices(texts: list[str], tokens: Tokens, choices: list[Choice], version: int) -> list[Result]:
    """The choices are in order. Of two that overlap, the first is made."""
    results = [Result(text, [], version) for text in texts]
    if not choices:
        return results
    firsts, lasts = np.array([choice.first for choice in choices]), np.array([choice.last for choice in choices])
    posts = tokens.offsets.searchsorted(firsts, "right") - 1
    origins = tokens.characters.offsets[posts]
    places = (column.tolist() for column in (posts, tokens.starts[firsts] - origins, tokens.ends[lasts] - origins))
    confidences = np.round([choice.confidence for choice in choices], 3).tolist()
    for choice, confidence, post, start, end in zip(choices, confidences, *places, strict=True):
        text, edits = texts[post], results[post].edits
        if not edits or edits[-1].end <= start:
            edits.append(
                Edit(
                    start,
                    end,
                    text[start:end],
                    _recased(choice.form, choice.kind, text, start, end),
                    confidence,
                    choice.kind,
                )
            )
            if choice.others:
                edits[-1].alternatives = tuple(
                    Alternative(_recased(form, choice.kind, text, start, end), round(chance, 3))
                    for form, chance in choice.others
                )
    for post in set(posts.tolist()):
        results[post].text = _edited(texts[post], results[post].edits)
    return results


def _recased(form: str, kind: Kind, text: str, start: int, end: int) -> str:
    original = text[start:end].lstrip("'’‘")
    if original.islower():
        return form
    is_upper = original.upper() == original
    if is_upper and kind != "acronym" and sum(map(str.isupper, original)) > 1:
        return form.upper()
    # An acronym, one capital or a bare digit is shouted only if the words around it are.
    around = text[max(0, start - _NEARBY) : start] + text[end : end + _NEARBY]
    if is_upper and sum(map(str.isupper, around)) > 2 + 2 * sum(map(str.islower, around)):
        return form.upper()
    if _CAMEL_CASE.match(original) and form[:1].isupper() and form[1:].islower():
        shared = sum(takewhile(bool, map(eq, original.lower(), form.lower())))  # A name keeps its inner capitals.
        return form[0] + original[1:shared] + form[max(1, shared) :]
    if not original[:1].isupper():
        return form
    form = _PRONOUN.sub("I", form)
    is_within_sentence = text[max(0, start - _NEARBY) : start].rstrip()[-1:].isalnum()
    keeps_its_case = (kind == "acronym" and is_upper and is_within_sentence) or form[1:2].isupper()
    return form if keeps_its_case else form[:1].upper() + form[1:]


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for edit in edits:
        pieces += (text[done : edit.start], edit.replacement)
        done = edit.end
    return "".join(pieces) + text[done:]
