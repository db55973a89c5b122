"""Digits and symbols that are written for the letters that they look like, as in fr33 and le$bian."""

import numpy as np

from state.jit.kernel import step

LOOK_ALIKES = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g"},
    **{"@": "a", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "l", "¡": "i"},
}
_MAY_SHOW = np.array(
    [[chr(letter) in LOOK_ALIKES.get(chr(shown), "") for letter in range(128)] for shown in range(128)]
)


@step
def is_disguise_of(written: np.ndarray, word: np.ndarray) -> bool:
    is_alike = len(written) == len(word) > 2
    for i in range(len(word) if is_alike else 0):
        is_alike &= written[i] == word[i] or (max(written[i], word[i]) < 128 and _MAY_SHOW[written[i], word[i]])
    return is_alike
