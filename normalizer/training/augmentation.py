"""Made-up training examples for the cases that labelled posts show too seldom.

They are made from the labels and the stream's counts at training time, and are never stored.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from normalizer.labels import Post
from normalizer.spelling import channel
from normalizer.words.dictionary import Dictionary
from normalizer.words.features import is_attested
from normalizer.words.lexicon import Lexicon, is_word
from state.text.characters import fold

_TRIES = 2  # For each pair, in each fold, each way.
_LIKELY = -2.5  # Log odds.
_MASS = 0.3  # The weight of a pair's examples in one fold, where a real token weighs 1.


def ambiguous_uses(
    posts: Sequence[Post], lexicon: Lexicon, random: np.random.Generator
) -> list[tuple[Post, int, float]]:
    """Posts in which one token is a variant that is also a word in its own right, such as "bout" or "2".

    The variant stands either where its standard form stood, or anywhere else as itself. The two are weighted by
    the share of its uses that the counts allow to the standard form. Returns each post, the place, and the weight.
    """
    clean = [[(form, form) for _, label in post for form in label.split()] for post in posts]
    places = defaultdict(list)
    for number, post in enumerate(clean):
        for place, (form, _) in enumerate(post):
            if form.replace("'", "").isalpha() and (form.islower() or place == 0):
                places[fold(form)].append((number, place))
    anywhere = [place for found in places.values() for place in found]
    columns, examples = lexicon.columns, []
    is_real = is_word(columns)
    is_likely = (columns["log_odds"] > _LIKELY) & (columns["share"] >= 0.15)
    is_rehearsed = np.where(
        is_real, is_attested(columns) | is_likely, (columns["labelled"] > 1) & (columns["rivals"] > 0.15)
    )
    for row in np.flatnonzero(is_rehearsed & (columns["share"] >= 0)).tolist():
        variant, form, share = lexicon.variants[row], lexicon.forms[row], float(columns["share"][row])
        as_itself = anywhere if is_real[row] else []
        for spots, label, weight in ((places.get(form, []), form, share), (as_itself, variant, 1 - share)):
            for pick in random.integers(len(spots), size=_TRIES).tolist() if spots else ():
                number, place = spots[pick]
                if label == form or fold(clean[number][place][0]) != form:
                    post = [*clean[number][:place], (variant, label), *clean[number][place + 1 :]]
                    examples.append((post, place, _MASS * weight / _TRIES))
    return examples


def misspellings(
    dictionary: Dictionary, costs: np.ndarray, count: int, random: np.random.Generator
) -> list[tuple[str, str]]:
    """Spellings that nobody has used, drawn from the channel, each with the word that it was made from.

    Labellers miss many typos, so without these the ranker learns to leave long, plainly misspelled words alone.
    """
    standard = np.flatnonzero(dictionary.is_standard[: dictionary.vocabulary])
    standard = standard[[len(word) > 4 and word.isascii() and word.isalpha() for word in dictionary.words[standard]]]
    if not len(standard):
        return []
    chances = np.exp(0.7 * dictionary.facts["count"][standard].astype(float))
    words = dictionary.words[random.choice(standard, count, p=chances / chances.sum())].tolist()
    rates = np.exp(-costs)
    spellings = [channel.misspell(word, rates, random) for word in words]
    is_new = dictionary.find(spellings) < 0
    return [
        (spelling, word)
        for spelling, word, keep in zip(spellings, words, is_new, strict=True)
        if keep and len(spelling) > 3
    ]
