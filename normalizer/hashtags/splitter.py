"""Chooses the words for each hashtag of a batch."""

import json
import re
from itertools import pairwise

import numpy as np

from normalizer import english
from normalizer.editing import Choice
from normalizer.hashtags.lattice import FEATURES, Vocabulary, best_splits
from normalizer.never_write import NeverWrite
from normalizer.words.dictionary import Dictionary
from state.jit.kernel import kernel
from state.text.characters import CAPITAL, Characters, fold, spell
from state.text.tokenizer import HASHTAG, NUMBER, OVERLONG, Tokens

WEIGHTS = english.FOLDER / "hashtag-weights.json"
_MAX_LENGTH = 140
_NO_TAG = re.compile(r"[\d_]+|(?=.*\d)(?!\D+\d+$)[\da-f]{6}")  # A rank such as #1, or a colour.

Readings = list[tuple[str, float]]  # Splits with their confidences, the likeliest first.


class Splitter:
    def __init__(self, dictionary: Dictionary, never_write: NeverWrite) -> None:
        weights = json.loads(WEIGHTS.read_text())
        self._weights = np.array([weights[name] for name in FEATURES], np.float32)
        self._vocabulary, self._never_write = Vocabulary.of(dictionary), never_write

    def choose(self, tokens: Tokens, threshold: float, alternatives: int) -> list[Choice]:
        tags = _tags(tokens)
        readings = self._readings(list({part for _, tag, _ in tags for part in tag.split("_") if part}))
        choices = []
        for token, tag, gap in tags:
            parts = [readings[part] for part in tag.split("_") if part]
            if any(fold(part[0][0]) in self._never_write for part in parts):
                continue
            # Where the likeliest split is too unsure, one with fewer cuts is made, and at worst only the # goes.
            chosen = [next((reading for reading in part if reading[1] >= threshold), part[-1]) for part in parts]
            form, confidence = " ".join(words for words, _ in chosen), min(chance for _, chance in chosen)
            if confidence >= threshold and fold(form) not in self._never_write:
                others = _others(parts[0], form, self._never_write) if alternatives and len(parts) == 1 else []
                shown = tuple((gap + words, chance) for words, chance in others[:alternatives])
                choices.append(Choice(token, token, gap + form, confidence, "hashtag", shown))
        return choices

    def _readings(self, tags: list[str]) -> dict[str, Readings]:
        """Each tag's splits, and last of all the tag uncut."""
        letters = Characters.of(tags)
        splits = best_splits(letters, self._vocabulary, self._weights)
        chances = np.exp(splits.scores - splits.scores[:, :1])
        chances /= chances.sum(axis=1, keepdims=True)
        confidences = np.minimum(_confidences(chances, splits.cuts, letters.offsets), 0.999).tolist()
        readings: dict[str, Readings] = {tag: [] for tag in tags}
        for row, place in np.argwhere(chances > 0.01).tolist():
            tag, start = tags[row], letters.offsets[row]
            cuts = [0, *splits.cuts[place, start : start + len(tag)].nonzero()[0].tolist(), len(tag)]
            readings[tag].append((" ".join(tag[a:b] for a, b in pairwise(cuts)), confidences[row][place]))
        return {tag: [*found, (tag, 0.999)] for tag, found in readings.items()}


def _others(readings: Readings, form: str, never_write: NeverWrite) -> Readings:
    return [(words, chance) for words, chance in readings[:-1] if words != form and fold(words) not in never_write]


def _tags(tokens: Tokens) -> list[tuple[int, str, str]]:
    """Each tag's token, its text with its capitals, and the space that must part it from a token that it touches."""
    text, classes = tokens.characters.folded, tokens.characters.classes
    places = np.flatnonzero((tokens.kinds == HASHTAG) | (tokens.kinds == OVERLONG))
    starts, ends = tokens.starts[places], tokens.ends[places]
    places = places[(text[starts] == ord("#")) & (ends - starts <= _MAX_LENGTH)]
    starts, ends = tokens.starts[places] + 1, tokens.ends[places]
    touches = (tokens.ends[places - 1] == starts - 1) & ~np.isin(places, tokens.offsets)
    tags = []
    for token, start, tag, is_touching in zip(
        places.tolist(), starts.tolist(), spell(tokens.characters.folded, starts, ends), touches.tolist(), strict=True
    ):
        follows_word = is_touching and tokens.kinds[token - 1] <= NUMBER
        is_inside_word = follows_word and (len(tag) < 4 or start - 1 - tokens.starts[token - 1] < 3)  # C#m, f#cking.
        if not is_inside_word and not _NO_TAG.fullmatch(tag):
            kinds = classes[start : start + len(tag)].tolist()
            cased = "".join(c.upper() if kind & CAPITAL else c for c, kind in zip(tag, kinds, strict=True))
            tags.append((token, cased, " " * bool(is_touching and chr(text[start - 2]).isalnum())))
    return tags


@kernel
def _confidences(chances: np.ndarray, cuts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The expected share of a split's words that begin where a word really does.

    So only wrong cuts count against it: words that it leaves joined are no worse off than they were in the tag.
    """
    confidences = np.empty_like(chances)
    for tag in range(len(chances)):
        for split in range(len(cuts)):
            words, right = 1, 1.0
            for at in range(offsets[tag], offsets[tag + 1]):
                if cuts[split, at]:
                    words += 1
                    for truth in range(len(cuts)):
                        right += chances[tag, truth] * cuts[truth, at]
            confidences[tag, split] = right / words
    return confidences
