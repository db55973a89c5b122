"""Writes chosen forms into the original text, in the original's letter case."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from normalizer.results import Alternative, Edit, Kind, Result
from state.text.tokenizer import Tokens

_NEARBY = 8  # Characters.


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
                Edit(start, end, text[start:end], _recased(choice.form, text, start, end), confidence, choice.kind)
            )
            if choice.others:
                edits[-1].alternatives = tuple(
                    Alternative(_recased(form, text, start, end), round(chance, 3)) for form, chance in choice.others
                )
    for post in set(posts.tolist()):
        results[post].text = _edited(texts[post], results[post].edits)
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
