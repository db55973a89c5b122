"""Writes chosen forms into the original text, in the original's letter case."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import takewhile
from operator import eq

from msgspec import Struct

from normalizer.language import ENGLISH, Language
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


def apply_choices(
    texts: list[str], tokens: Tokens, choices: list[Choice], version: int, language: Language
) -> list[Result]:
    """The choices are in order. Of two that overlap, the first is made."""
    results = [Result(text, [], version) for text in texts]
    if not choices:
        return results
    offsets, starts, ends, origins = (
        tokens.offsets.tolist(),
        tokens.starts.data,
        tokens.ends.data,
        tokens.characters.offsets.data,
    )
    edited = []
    for choice in choices:
        post = bisect_right(offsets, choice.first) - 1
        text, edits = texts[post], results[post].edits
        start, end = starts[choice.first] - origins[post], ends[choice.last] - origins[post]
        end += choice.form[-1:] == "." and text[end : end + 1] == "."  # An abbreviation may have its full stop already.
        original, written = text[start:end], _recased(choice.form, choice.kind, text, start, end, language)
        # A pin that only sets capitals also matches a word that has them, and Turkish "I" folds to "i" and back.
        if written == original or (edits and edits[-1].end > start):
            continue
        edits.append(Edit(start, end, original, written, round(choice.confidence, 3), choice.kind))
        if choice.others:
            edits[-1].alternatives = tuple(
                Alternative(_recased(form, choice.kind, text, start, end, language), round(chance, 3))
                for form, chance in choice.others
            )
        if len(edits) == 1:
            edited.append(results[post])
    for result in edited:
        result.text = _edited(result.text, result.edits)
    return results


def _recased(form: str, kind: Kind, text: str, start: int, end: int, language: Language) -> str:
    original = text[start:end].lstrip("'’‘")
    if original.islower():
        return form
    is_upper = original.upper() == original
    if is_upper and kind != "acronym" and sum(map(str.isupper, original)) > 1:
        return language.upper(form)
    # An acronym, one capital or a bare digit is shouted only if the words around it are.
    around = text[max(0, start - _NEARBY) : start] + text[end : end + _NEARBY]
    if is_upper and sum(map(str.isupper, around)) > 2 + 2 * sum(map(str.islower, around)):
        return language.upper(form)
    if _CAMEL_CASE.match(original) and form[:1].isupper() and form[1:].islower():
        # A name keeps its inner capitals.
        shared = sum(takewhile(bool, map(eq, original.lower(), form.lower(), strict=False)))
        return form[0] + original[1:shared] + form[max(1, shared) :]
    if not original[:1].isupper():
        return form
    form = _PRONOUN.sub("I", form) if language.code == ENGLISH else form
    is_within_sentence = text[max(0, start - _NEARBY) : start].rstrip()[-1:].isalnum()
    keeps_its_case = (kind == "acronym" and is_upper and is_within_sentence) or form[1:2].isupper()
    return form if keeps_its_case else language.with_capital(form)


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for edit in edits:
        pieces += (text[done : edit.start], edit.replacement)
        done = edit.end
    return "".join(pieces) + text[done:]
