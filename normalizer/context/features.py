"""The evidence that one post gives for a candidate: its neighbours, its letter case, and how the post is written."""

from typing import NamedTuple

import numpy as np

from normalizer.language_model import LanguageModel, far_lifts, near_lifts
from normalizer.words.features import leads
from state.jit.kernel import kernel, step
from state.text.tokenizer import (
    CASE_MASK,
    EMOJI,
    EMOTICON,
    HASHTAG,
    LOWER,
    MENTION,
    OPENS_SENTENCE,
    PUNCTUATION,
    TITLE,
    UPPER,
    WORD,
)

_POST_FEATURES = (
    *("case", "opens", "alone", "titled_beside", "left_kind", "right_kind"),
    *("words", "noise", "noise_beside", "unknown_share", "titled_share", "upper_share", "foreignness", "edited"),
)
_ROW = np.dtype([(name, np.float32) for name in _POST_FEATURES])
_NO_TOKEN = -1
_SURE = 0.8  # The chance at which a token counts as a variant.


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


def describe(model: LanguageModel, edge: int, passage: Passage, options: Options) -> dict[str, np.ndarray]:
    """A column for each feature, with a row for each option."""
    rows, around = np.empty(len(options.token), _ROW), np.empty((4, len(options.token)), np.int32)
    _read_posts(edge, passage, options, rows, around)
    (far_left, left, right, far_right), own = around, passage.ids[options.token]
    # Each of these has four rows: the form to the left and to the right, then the token as it stands.
    near, far = (
        lifts(
            model,
            np.concatenate([before, options.last, before, own]),
            np.concatenate([options.first, after, own, after]),
        ).reshape(4, -1)
        for lifts, before, after in ((near_lifts, left, right), (far_lifts, far_left, far_right))
    )
    gains, far_gain, lift = near[:2] - near[2:], far[0] + far[1] - far[2] - far[3], near[0] + near[1]
    return {name: rows[name] for name in _POST_FEATURES} | {
        "left_lift": near[0],
        "right_lift": near[1],
        "lift": lift,
        "worse_lift": np.minimum(near[0], near[1]),
        "left_gain": gains[0],
        "right_gain": gains[1],
        "far_gain": far_gain,
        "gain": gains[0] + gains[1] + 0.5 * far_gain,
        "lead": leads(options.token, np.log(options.chance + 1e-4) + lift),  # Over the token's other forms, by Bayes.
    }


@step
def _neighbour(read: np.ndarray, at: int, start: int, end: int, edge: int) -> int:
    return read[at] if start <= at < end else edge if start - 1 <= at <= end else -1


@step
def _finish(words: int, last_kind: int) -> float:
    """How much a post with nothing casual in it looks like edited prose, from 0 to 1. A few words show little."""
    return min(1.0, max(0.0, (words - 3) / 6)) * (1.0 if last_kind == PUNCTUATION else 0.5)


@kernel
def _read_posts(edge: int, passage: Passage, options: Options, rows: np.ndarray, around: np.ndarray) -> None:
    """Fill one `_ROW` for each option, and `around` with the ids of the two words on each side of it."""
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
        words = unknown = titled = upper = casual = 0
        total_noise = 0.0
        for token in range(start, end):
            if passage.kinds[token] == WORD:
                words += 1
                unknown += passage.ids[token] < 0
                titled += passage.cases[token] == TITLE
                upper += passage.cases[token] & CASE_MASK == UPPER
                casual += passage.cases[token] == OPENS_SENTENCE + LOWER
            casual += (passage.kinds[token] in (HASHTAG, EMOTICON, EMOJI, MENTION)) + (noise[token] > _SURE)
            total_noise += noise[token]
        while option < len(rows) and options.token[option] < end:
            row, token = rows[option], options.token[option]
            own, row.alone = passage.ids[token], end - start == 1
            beyond = -1 if row.alone else edge  # One word alone is a look-up, not a sentence, so it has no edges.
            for side, step_away in enumerate((-2, -1, 1, 2)):
                read = as_left if step_away < 0 else as_right
                around[side, option] = _neighbour(read, token + step_away, start, end, beyond)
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
            row.edited = 0 if casual > (noise[token] > _SURE) else _finish(words, passage.kinds[end - 1])
            row.unknown_share = (unknown - (own < 0)) / (words + 1)
            row.titled_share, row.upper_share = titled / (words + 1), upper / (words + 1)
            option += 1
