"""Made-up examples of what labels show too seldom. They are drawn at training time, and are never stored."""

from collections.abc import Sequence

import numpy as np

from normalizer.english import DICTIONARY
from normalizer.labels import LabelledPost, Span
from normalizer.spelling import channel
from normalizer.training.examples import Use
from normalizer.words.dictionary import Dictionary
from normalizer.words.lexicon import Lexicon
from state.text.tokenizer import CASE_MASK, LOWER, TITLE, UPPER, WORD, tokenize

_WEIGHT = 0.3


def misspellings(dictionary: Dictionary, costs: np.ndarray, count: int, random: np.random.Generator) -> list[Use]:
    """Spellings that nobody has used, drawn from the channel, each with the word that it was made from.

    Labellers miss many typos, so without these the ranker learns to leave long, plainly misspelled words alone.
    """
    standard = np.flatnonzero((dictionary.is_standard & dictionary.is_in_word_list)[: dictionary.vocabulary])
    standard = standard[[len(word) > 4 and word.isascii() and word.isalpha() for word in dictionary.words[standard]]]
    if not len(standard):
        return []
    chances = np.exp(0.7 * dictionary.facts["count"][standard].astype(float))
    words = dictionary.words[random.choice(standard, count, p=chances / chances.sum())].tolist()
    rates = np.exp(-costs)
    spellings = [channel.misspell(word, rates, random) for word in words]
    is_new = dictionary.find(spellings) < 0
    return [
        Use(spelling, (word,), _WEIGHT)
        for spelling, word, keep in zip(spellings, words, is_new, strict=True)
        if keep and len(spelling) > 3
    ]


def innocent_uses(
    texts: Sequence[str], variants: Lexicon, dictionary: Dictionary, count: int, random: np.random.Generator
) -> list[LabelledPost]:
    """Posts in which a known variant stands where it cannot be one, and so is to be kept.

    It takes the place of a name or an abbreviation, with that word's capitals. One that is also an ordinary word
    takes the place of another ordinary word too. Labelled posts hold few of these, and they matter most.
    """
    tokens = tokenize(texts)
    facts, ids, rows = dictionary.facts, dictionary.index.find(tokens.keys), variants.rows
    posts = tokens.offsets.searchsorted(np.arange(len(ids)), "right") - 1
    is_word = (tokens.kinds == WORD) & (tokens.ends - tokens.starts > 1)
    is_calm = np.bincount(posts, tokens.cases == LOWER) > 2 * np.bincount(posts, tokens.cases & CASE_MASK != LOWER)
    is_short = (rows["length"] <= 5) & (rows["length"] > 1) & (rows["digits"] + rows["pieces"] == 1)
    is_short &= (rows["longest_run"] < 3) & (rows["letter_distance"] > 0)
    kinds = (
        (str.capitalize, (tokens.cases == TITLE) & (facts["titled"][ids] > 0.7), is_short),
        (
            str.upper,
            (tokens.cases == UPPER) & (facts["shouted"][ids] > 0.7),
            is_short & (rows["length"] <= 3) & (rows["spaces"] == 0),
        ),
        (
            str.lower,
            (tokens.cases == LOWER) & (facts["tier"][ids] <= DICTIONARY) & (facts["frequency"][ids] < 5),
            is_short & (rows["tier"] <= DICTIONARY),
        ),
    )
    made, offsets = [], tokens.characters.offsets
    for recase, is_slot, is_suited in kinds:
        slots, suited = np.flatnonzero(is_slot & is_word & is_calm[posts]), np.flatnonzero(is_suited)
        if not len(slots) or not len(suited):
            continue
        chances = np.exp(0.3 * rows["count"][suited].astype(float))
        picks = random.choice(suited, count // len(kinds), p=chances / chances.sum())
        for token, row in zip(random.choice(slots, len(picks)).tolist(), picks.tolist(), strict=True):
            text, word = texts[posts[token]], recase(variants.variants[row])
            start, end = (int(place[token] - offsets[posts[token]]) for place in (tokens.starts, tokens.ends))
            made.append(LabelledPost(text[:start] + word + text[end:], [Span(start, start + len(word), ())]))
    return made
