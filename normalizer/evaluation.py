"""Normalizing posts that are already split into tokens, and scoring the result against labels."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from normalizer.labels import Post
from normalizer.normalizer import Normalizer
from state.text.characters import fold


class Scores(Struct):
    """Percentages. Precision, recall and F1 are those of LexNorm 2015, and ERR is MultiLexNorm's."""

    precision: float
    recall: float
    f1: float
    err: float
    tokens: int


def normalize_tokens(normalizer: Normalizer, posts: Sequence[Sequence[str]]) -> list[list[str]]:
    """A form for each token. A token that is merged into the one before gets an empty form."""
    normalized = []
    for tokens, result in zip(posts, normalizer.normalize_many(map(" ".join, posts)), strict=True):
        starts, forms = [0, *accumulate(len(token) + 1 for token in tokens)], list(tokens)
        for edit in reversed(result.edits):
            first, last = bisect_right(starts, edit.start) - 1, bisect_right(starts, edit.end - 1) - 1
            before, after = forms[first][: edit.start - starts[first]], forms[last][edit.end - starts[last] :]
            forms[first : last + 1] = [before + edit.replacement + after] + [""] * (last - first)
        normalized.append(forms)
    return normalized


def score(gold: Sequence[Post], predicted: Sequence[Sequence[str]]) -> Scores:
    rows = [
        (fold(token), fold(label), fold(form))
        for post, forms in zip(gold, predicted, strict=True)
        for (token, label), form in zip(post, forms, strict=True)
    ]
    correct = sum(form == label and form not in (token, "") for token, label, form in rows)
    changed = sum(form not in (token, "") for token, _, form in rows)
    needed = sum(label not in (token, "") for token, label, _ in rows)
    errors_before = sum(token != label for token, label, _ in rows)
    errors_after = sum(form != label for _, label, form in rows)
    ratios = (
        (correct, changed),
        (correct, needed),
        (2 * correct, changed + needed),
        (errors_before - errors_after, errors_before),
    )
    precision, recall, f1, err = (round(100 * part / max(whole, 1), 2) for part, whole in ratios)
    return Scores(precision, recall, f1, err, len(rows))


def evaluate(normalizer: Normalizer, gold: Sequence[Post]) -> Scores:
    return score(gold, normalize_tokens(normalizer, [[token for token, _ in post] for post in gold]))
