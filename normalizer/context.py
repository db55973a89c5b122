"""The evidence that one post gives for a candidate: its neighbours, its letter case, and how the post is written."""

from typing import NamedTuple

import numpy as np

from normalizer.language_model import LanguageModel, far_lift, near_lift
from state.kernel import kernel, step
from state.tokenizer import CASE_MASK, OPENS_SENTENCE, TITLE, UPPER, WORD

FEATURES = (
    *("left_lift", "right_lift", "left_gain", "right_gain", "far_gain", "gain", "lift", "worse_lift"),
    *("case", "opens", "alone", "titled_beside", "left_kind", "right_kind"),
    *("words", "noise", "noise_beside", "unknown_share", "titled_share", "upper_share", "foreignness"),
)
ROW = np.dtype([(name, np.float32) for name in FEATURES])
_NO_TOKEN = -1


class Passage(NamedTuple):
    """The tokens of a batch of posts. Those of post i are `offsets[i]:offsets[i + 1]`."""

    offsets: np.ndarray
    kinds: np.ndarray
    cases: np.ndarray
    ids: np.ndarray  # In the vocabulary, or -1.
    foreignness: np.ndarray  # Of each post.


class Options(NamedTuple):
    """Rows of shortlists, in order of token."""

    token: np.ndarray
    first: np.ndarray  # The vocabulary ids of a form's first and last words.
    last: np.ndarray
    chance: np.ndarray


@step
def _neighbour(read: np.ndarray, at: int, start: int, end: int, edge: int) -> int:
    return read[at] if start <= at < end else edge if start - 1 <= at <= end else -1


@kernel
def describe(model: LanguageModel, edge: int, passage: Passage, options: Options, rows: np.ndarray) -> None:
    """Fill one `ROW` for each option."""
    # A neighbour that is probably a variant is read as its standard form, of which the counts know more.
    as_left, as_right, noise = passage.ids.copy(), passage.ids.copy(), np.zeros(len(passage.ids), np.float32)
    for option in range(len(rows)):
        token = options.token[option]
        noise[token] = min(1.0, noise[token] + options.chance[option])
        if options.chance[option] > 0.5 and options.first[option] >= 0 and options.last[option] >= 0:
            as_left[token], as_right[token] = options.last[option], options.first[option]
    option = 0
    for post in range(len(passage.offsets) - 1):
        start, end = passage.offsets[post], passage.offsets[post + 1]
        words = unknown = titled = upper = 0
        total_noise = 0.0
        for token in range(start, end):
            if passage.kinds[token] == WORD:
                words += 1
                unknown += passage.ids[token] < 0
                titled += passage.cases[token] == TITLE
                upper += passage.cases[token] & CASE_MASK == UPPER
            total_noise += noise[token]
        while option < len(rows) and options.token[option] < end:
            row, token = rows[option], options.token[option]
            own, first, last = passage.ids[token], options.first[option], options.last[option]
            left, far_left = (
                _neighbour(as_left, token - 1, start, end, edge),
                _neighbour(as_left, token - 2, start, end, edge),
            )
            right, far_right = (
                _neighbour(as_right, token + 1, start, end, edge),
                _neighbour(as_right, token + 2, start, end, edge),
            )
            # One word alone is a look-up, not a sentence, so its edges say nothing.
            row.alone = end - start == 1
            if row.alone:
                left = right = -1
            row.left_lift, row.right_lift = near_lift(model, left, first), near_lift(model, last, right)
            row.lift, row.worse_lift = row.left_lift + row.right_lift, min(row.left_lift, row.right_lift)
            row.left_gain = row.left_lift - near_lift(model, left, own)
            row.right_gain = row.right_lift - near_lift(model, own, right)
            row.far_gain = far_lift(model, far_left, first) - far_lift(model, far_left, own)
            row.far_gain += far_lift(model, last, far_right) - far_lift(model, own, far_right)
            row.gain = row.left_gain + row.right_gain + 0.5 * row.far_gain

            row.case, row.opens = passage.cases[token] & CASE_MASK, passage.cases[token] >= OPENS_SENTENCE
            has_left, has_right = token > start, token + 1 < end
            row.titled_beside = (has_left and passage.cases[token - 1] == TITLE) + (
                has_right and passage.cases[token + 1] == TITLE
            )
            row.noise_beside = (noise[token - 1] if has_left else 0) + (noise[token + 1] if has_right else 0)
            row.left_kind = passage.kinds[token - 1] if has_left else _NO_TOKEN
            row.right_kind = passage.kinds[token + 1] if has_right else _NO_TOKEN
            row.words, row.foreignness = words, passage.foreignness[post]
            row.noise = (total_noise - noise[token] + 0.2) / (words + 2)
            row.unknown_share = (unknown - (own < 0)) / (words + 1)
            row.titled_share, row.upper_share = titled / (words + 1), upper / (words + 1)
            option += 1
