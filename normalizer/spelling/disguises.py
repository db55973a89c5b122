"""Digits and symbols that are written for the letters that they look like, as in fr33 and le$bian."""

LOOK_ALIKES = {
    **{"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g"},
    **{"@": "a", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "l", "¡": "i"},
}


def is_disguise_of(written: str, word: str) -> bool:
    return len(written) == len(word) > 2 and all(
        letter == shown or letter in LOOK_ALIKES.get(shown, "") for shown, letter in zip(written, word, strict=True)
    )
