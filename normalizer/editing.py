"""Writes chosen forms into the original text, in the original's letter case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from normalizer.results import Alternative, Edit, Result
from state.tokenizer import Tokens

_NEARBY = 8  # Characters.


class Choice(NamedTuple):
    """A form for the tokens `first` to `last`."""

    first: int
    last: int
    form: str
    confidence: float
    others: Sequence[tuple[str, float]]


def apply_choices(texts: list[str], tokens: Tokens, choices: list[Choice], version: int) -> list[Result]:
    """The choices are in order. Of two that overlap, the first is made."""
    results = [Result(text, [], version) for text in texts]
    if not choices:
        return results
    firsts, lasts = np.array([choice[:2] for choice in choices]).T
    posts = tokens.offsets.searchsorted(firsts, "right") - 1
    origins = tokens.characters.offsets[posts]
    places = np.array([posts, tokens.starts[firsts] - origins, tokens.ends[lasts] - origins]).T.tolist()
    for (_, _, form, confidence, others), (post, start, end) in zip(choices, places, strict=True):
        text, edits = texts[post], results[post].edits
        if not edits or edits[-1].end <= start:
            edits.append(Edit(start, end, text[start:end], _recased(form, text, start, end), round(confidence, 3)))
            if others:
                edits[-1].alternatives = tuple(
                    Alternative(_recased(other, text, start, end), round(chance, 3)) for other, chance in others
                )
    for result in results:
        if result.edits:
            result.text = _edited(result.text, result.edits)
    return results


def _recased(form: str, text: str, start: int, end: int) -> str:
    original = text[start:end]
    if original.islower():
        return form
    capitals = sum(map(str.isupper, original))
    if capitals > 1 and original.isupper():
        return form.upper()
    # One capital, or a bare digit, is shouted only if the words around it are.
    around = text[max(0, start - _NEARBY) : start] + text[end : end + _NEARBY]
    if original.upper() == original and sum(map(str.isupper, around)) > 2 + 2 * sum(map(str.islower, around)):
        return form.upper()
    return form[:1].upper() + form[1:] if original[0].isupper() else form


def _edited(text: str, edits: list[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for edit in edits:
        pieces += (text[done : edit.start], edit.replacement)
        done = edit.end
    return "".join(pieces) + text[done:]
