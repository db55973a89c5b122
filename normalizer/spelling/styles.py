"""Words that are ordinary but for their encoding: in Unicode's fancy alphabets, or with an HTML entity inside."""

import html
import unicodedata

import numpy as np

from state.jit.kernel import kernel
from state.text.characters import fold
from state.text.tokenizer import WORD, Tokens

_AMPERSAND, _HASH = ord("&"), ord("#")


def encoded_tokens(tokens: Tokens) -> np.ndarray:
    return _encoded(tokens.characters.folded, tokens.kinds, tokens.starts, tokens.ends)


def plain(word: str) -> str:
    """It keeps its accents and its script."""
    if word.isascii() and "&#" not in word:
        return word
    return fold(unicodedata.normalize("NFKC", html.unescape(word)))


@kernel
def _encoded(text: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    found, count, token = np.empty(len(kinds), np.int64), 0, 0
    for at in range(len(text) - 1):
        point = text[at]
        is_fancy = 0x1D400 <= point <= 0x1D7FF or 0xFF21 <= point <= 0xFF5A
        if is_fancy or (point == _AMPERSAND and text[at + 1] == _HASH):
            while token < len(kinds) and ends[token] <= at:
                token += 1
            if token < len(kinds) and kinds[token] == WORD and starts[token] <= at < ends[token] - 1:
                found[count] = token
                count, token = count + 1, token + 1
    return found[:count]
