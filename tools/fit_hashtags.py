"""Fits the weights of the hashtag splitter: python -m tools.fit_hashtags POSTS.txt...

Nobody labels anything. A tag that someone wrote in CamelCase gives the split for every way that it was written.
"""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, combinations, islice
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from normalizer import english
from normalizer.hashtags.lattice import FEATURES, Vocabulary, best_splits
from normalizer.hashtags.splitter import WEIGHTS
from normalizer.language_model import LanguageModel, pair_counts
from normalizer.ranker import Ranker
from normalizer.words.dictionary import Dictionary
from state.model import Model
from state.text.characters import Characters

_TAG = re.compile(r"#([A-Za-z0-9]{2,40})\b")
_PIECE = re.compile(
    r"[A-Z]{2,}(?=vs?[A-Z])|\d+(?:st|nd|rd|th|s)(?![a-z])|\d+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
)
_START = {"rarity": -2.3, "rare": -19, "plural": -18, "unknown": -12, "unknown_surprise": -1, "number": -8}
_EXAMPLES, _HELD_OUT, _ROUNDS = 36_000, 3000, 3

Example = tuple[str, list[str]]


def examples(spellings: Iterable[Counter[str]], dictionary: Dictionary) -> Iterator[Example]:
    for written in spellings:
        tag = next(iter(written)).lower()
        camel = [form for form in written if re.search("[a-z][A-Z]|[A-Z]{2}[a-z]{2}", form) and form[0].isupper()]
        entry = dictionary.find([tag])[0]
        is_word = dictionary.is_in_word_list[entry] or dictionary.facts["general"][entry] > 2
        is_name = sum(uses for form, uses in written.items() if form.istitle()) >= 2
        is_initialism = len(tag) <= 5 and tag.upper() in written
        if camel:
            pieces = _rejoined(_PIECE.findall(max(camel, key=written.__getitem__)), dictionary)
        elif is_word or is_name or is_initialism:
            pieces = _rejoined(_PIECE.findall(tag), dictionary)
        else:
            continue
        if any(_may_be_glued(piece, dictionary) for piece in pieces):
            continue
        # A tag with one spelling only agrees with itself, and says too little of how far capitals can be trusted.
        cased = list(written) if len(written) > 1 or not camel or random.random() < 0.3 else []
        yield from ((form, pieces) for form in sorted({tag, *cased}))


def _may_be_glued(piece: str, dictionary: Dictionary) -> bool:
    """People leave capitals out, as in #Thankyou and #PrayforParis, so such a piece is no proof of one word."""
    entry, facts = dictionary.find([piece])[0], dictionary.facts
    if len(piece) < 4 or dictionary.is_in_word_list[entry]:
        return False
    if facts["general"][entry] >= 2.7:
        cuts = range(1, len(piece))
        sides = (dictionary.find([piece[:cut] for cut in cuts]), dictionary.find([piece[cut:] for cut in cuts]))
        apart = pair_counts(dictionary.model.near, *map(dictionary.in_vocabulary, sides)).max()
        return bool(apart > 2 * np.expm1(facts["count"][entry]))
    spans = list(combinations(range(len(piece) + 1), 2))
    ids, reached = dictionary.find([piece[start:end] for start, end in spans]), {0}
    for (start, end), zipf, is_listed in zip(
        spans, facts["general"][ids], dictionary.is_in_word_list[ids], strict=True
    ):
        is_common = (
            piece[start] in "ai" if end - start == 1 else zipf >= {2: 5.6, 3: 4.3}.get(end - start, 3.3 - is_listed)
        )
        if start in reached and is_common and end - start < len(piece):
            reached.add(end)
    return len(piece) in reached


def _rejoined(pieces: list[str], dictionary: Dictionary) -> list[str]:
    """YouTube and PS4 are one word each, since posts write them joined more often than apart."""
    words = [pieces[0].lower()]
    for piece in map(str.lower, pieces[1:]):
        ids = dictionary.find([words[-1], piece, words[-1] + piece])
        left, right, _ = dictionary.in_vocabulary(ids)[:, None]
        if np.expm1(dictionary.facts["count"][ids[2]]) > 2 * pair_counts(dictionary.model.near, left, right)[0] + 10:
            words[-1] += piece
        else:
            words.append(piece)
    return words


def searched(found: list[Example], vocabulary: Vocabulary, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """The features of each tag's best splits, which of them exist, and which is right."""
    letters = Characters.of([tag for tag, _ in found])
    splits, gold = best_splits(letters, vocabulary, weights.astype(np.float32)), np.zeros(len(letters.folded), bool)
    for start, (_, words) in zip(letters.offsets, found, strict=False):
        gold[[start + cut for cut in accumulate(map(len, words[:-1]))]] = True
    exists = np.isfinite(splits.scores)
    return splits.features, exists, np.logical_and.reduceat(splits.cuts == gold, letters.offsets[:-1], 1).T & exists


def fitted(features: np.ndarray, exists: np.ndarray, is_right: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Conditional maximum likelihood, over the tags whose right split was found."""
    features, exists, is_right = (array[is_right.any(axis=1)] for array in (features, exists, is_right))
    gaps = (features - features[is_right][:, None]).reshape(-1, len(start))
    scale = gaps[exists.ravel()].std(axis=0) + 0.01
    gaps /= scale

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = softmax(np.where(exists, (gaps @ weights.astype(np.float32)).reshape(exists.shape), -1e9), axis=1)
        cost = -np.log(chances[is_right] + 1e-30).sum(dtype=float) + 0.05 * weights @ weights
        return cost, chances.ravel() @ gaps + 0.1 * weights

    return np.array(minimize(loss, start * scale, jac=True, method="L-BFGS-B", options={"maxiter": 120}).x / scale)


@click.command()
@click.argument("posts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(posts: tuple[Path, ...]) -> None:
    random.seed(0)
    snapshot, spellings = Model(english.STARTER).snapshot(), defaultdict[str, Counter[str]](Counter)
    ranker = Ranker.of(snapshot)
    dictionary = Dictionary(snapshot, LanguageModel.of(snapshot), ranker.labels, ranker.language)
    for path in posts:
        for tag, uses in Counter(_TAG.findall(path.read_text())).items():
            spellings[tag.lower()][tag] += uses
    # A tag that is used more is likelier to be drawn, as it is to be met.
    order = sorted(spellings.values(), key=lambda written: random.expovariate(written.total() ** 0.5))
    found = list(islice(examples(order, dictionary), _EXAMPLES))
    vocabulary, weights = Vocabulary.of(dictionary), np.array([_START.get(name, 0.0) for name in FEATURES])
    rounds = []
    for _ in range(_ROUNDS):
        rounds.append(searched(found[:-_HELD_OUT], vocabulary, weights))
        features, exists, is_right = map(np.concatenate, zip(*rounds[-2:], strict=True))
        weights = fitted(features, exists, is_right, weights)
        click.echo(
            f"held-out tags split right: {searched(found[-_HELD_OUT:], vocabulary, weights)[2][:, 0].mean():.1%}"
        )
    WEIGHTS.write_text(json.dumps(dict(zip(FEATURES, weights.round(3).tolist(), strict=True)), indent=1) + "\n")


if __name__ == "__main__":
    main()
