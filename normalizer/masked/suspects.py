"""Finds the stretches of a post that may be a word in disguise, and takes off the disguises that are mere encoding."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from state.jit.kernel import kernel, step
from state.text.characters import CLASS_MASK, LETTER
from state.text.keys import find_key
from state.text.tokenizer import EMOJI, HASHTAG, MARKUP, MASKED, MENTION, NUMBER, PUNCTUATION, WORD, Tokens

MAX_LENGTH = 32
_MIN_SPACED = 3
_INVISIBLE = "\u200b\u200c\u200d\u2060\u2062\u2063\ufeff\xad\ufe0f"
_INSIDE, _OPENING, _CLOSING = (
    np.isin(np.arange(0x2100), list(map(ord, symbols)))
    for symbols in ("*!@#$%^&|+?_€£¡¢·•" + _INVISIBLE, "*!$@|€", "*$@#%€")
)
# In lower case, as text is read: the Cyrillic в stands for the capital that looks like B.
_HOMOGLYPHS = dict(
    zip(
        "авсԁеёһніјкӏмпорԛгѕтиѵԝшхуяαβεηικμνορτυχγωςɑɡıłøđßþƒ€£¡¢©®§†·•",
        "abcdeehhijklmnopqrstuvwwxyrabenikuvoptuxywsagilodbpfeliccrst..",
        strict=True,
    )
)
_LATIN_NAME = re.compile(r"(?:LATIN .*(?:LETTER|CAPITAL)|REGIONAL INDICATOR SYMBOL LETTER) ([A-Z])(?: WITH .*)?$")


class Suspects(NamedTuple):
    first: np.ndarray  # Tokens.
    last: np.ndarray
    listed_share: np.ndarray  # Of the words of each one's post, the share that are in the word list.


def find_suspects(tokens: Tokens, table: np.ndarray, is_listed: np.ndarray) -> Suspects:
    """They may overlap. `table` and `is_listed` are those of a `Dictionary`."""
    text = tokens.characters
    spans = (tokens.starts, tokens.ends, tokens.kinds)
    return Suspects(*_find(text.folded, text.classes, tokens.offsets, spans, tokens.keys, table, is_listed))


def unveiled(word: str) -> str:
    """With ASCII letters for those that look like them, and without accents or invisible characters."""
    return word if word.isascii() else "".join(map(_unveiled_character, word))


@cache
def _unveiled_character(character: str) -> str:
    if character in _INVISIBLE or unicodedata.combining(character):
        return ""
    base = unicodedata.normalize("NFKD", character)[0].lower()
    named = _LATIN_NAME.search(unicodedata.name(character, ""))
    return named[1].lower() if named else _HOMOGLYPHS.get(base, base)


Spans = tuple[np.ndarray, np.ndarray, np.ndarray]


@step
def _is_made_of(symbols: np.ndarray, text: np.ndarray, spans: Spans, token: int) -> bool:
    starts, ends, kinds = spans
    is_made = kinds[token] in (PUNCTUATION, MARKUP, EMOJI)
    for at in range(starts[token], ends[token]):
        is_made &= text[at] < len(symbols) and symbols[text[at]]
    return is_made


@step
def _is_wordlike(text: np.ndarray, spans: Spans, token: int) -> bool:
    starts, _, kinds = spans
    point = text[starts[token]]
    is_enclosed_letter = 0x24B6 <= point <= 0x24E9 or 0x1F130 <= point <= 0x1F189
    return kinds[token] in (WORD, NUMBER, MASKED, HASHTAG, MENTION) or is_enclosed_letter


@step
def _touches_next(text: np.ndarray, spans: Spans, token: int, end: int) -> bool:
    starts, ends, _ = spans
    touches = token + 1 < end
    for at in range(ends[token], starts[token + 1] if touches else 0):
        touches &= text[at] == 0x200B or text[at] == 0xFEFF
    return touches


@step
def _last_spaced(text: np.ndarray, spans: Spans, token: int, end: int) -> int:
    """The last of a row of single characters with one space between them."""
    starts, ends, kinds = spans
    last = token - 1
    while last + 1 < end and ends[last + 1] - starts[last + 1] == 1 and kinds[last + 1] <= NUMBER:
        if last >= token and (starts[last + 1] != ends[last] + 1 or text[ends[last]] != ord(" ")):
            break
        last += 1
    return last


@kernel
def _find(
    text: np.ndarray,
    classes: np.ndarray,
    offsets: np.ndarray,
    spans: Spans,
    keys: np.ndarray,
    table: np.ndarray,
    is_listed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, ends, kinds = spans
    found, shares, count = np.empty((2, 2 * len(keys)), np.int64), np.empty(2 * len(keys), np.float32), 0
    for post in range(len(offsets) - 1):
        token, end, before, words, listed = offsets[post], offsets[post + 1], count, 0, 0
        while token < end:
            last = _last_spaced(text, spans, token, end)
            if last - token + 1 >= _MIN_SPACED:
                for first in range(token, token + 1 + (last - token >= _MIN_SPACED)):  # The first may be "a" or "I".
                    if first == token or text[starts[token]] in (ord("a"), ord("i"), ord("u")):
                        found[0, count], found[1, count] = first, last
                        count += ends[last] - starts[first] <= MAX_LENGTH
                token = last + 1
                continue
            if not _is_wordlike(text, spans, token):
                token += 1
                continue
            first = last = reach = token
            while _touches_next(text, spans, reach, end):
                if _is_wordlike(text, spans, reach + 1):
                    last = reach + 1
                elif not _is_made_of(_INSIDE, text, spans, reach + 1):
                    break
                reach += 1
            is_known = first == last and is_listed[find_key(table, keys[first])]
            words, listed = words + (kinds[first] == WORD), listed + is_known
            opens = first > offsets[post] and _touches_next(text, spans, first - 1, end)
            opens = opens and _is_made_of(_OPENING, text, spans, first - 1)
            closes = reach > last and _is_made_of(_CLOSING, text, spans, last + 1)
            is_starred = reach > last and text[starts[last + 1]] == ord("*")
            if opens and (is_starred or (is_known and not closes)):  # Markdown's emphasis, or a chat command.
                opens, closes = False, closes and not is_starred
            is_name = text[starts[first]] == ord("@") or text[starts[first]] == ord("#") or kinds[first] == MENTION
            for is_widened in range(1 if is_known else 0, 1 + (opens or closes)):
                left, right = first - (opens and is_widened), last + (closes and is_widened)
                length, has_letters = ends[right] - starts[left], False
                for at in range(starts[left], ends[right]):
                    has_letters |= classes[at] & CLASS_MASK == LETTER or text[at] >= 0x24B6
                found[0, count], found[1, count] = left, right
                count += has_letters and 3 <= length <= MAX_LENGTH and not is_name
            token = reach + 1
        shares[before:count] = (listed + 1) / (words + 1)
    return found[0, :count], found[1, :count], shares[:count]
