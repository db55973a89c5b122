"""Made-up examples of what labels show too seldom. They are drawn at training time, and are never stored."""

from collections.abc import Sequence, Set

import numpy as np

from normalizer.labels import LabelledPost, Span
from normalizer.spelling import channel
from normalizer.spelling.rewriter import Rewriter
from normalizer.training.examples import Use
from normalizer.word_list import DICTIONARY
from normalizer.words.dictionary import UNLISTED_FREQUENCY, Dictionary
from normalizer.words.evidence import Describer, Evidence
from normalizer.words.lexicon import Lexicon
from state.text.tokenizer import CASE_MASK, LOWER, TITLE, UPPER, WORD, tokenize

_WEIGHT = 0.3


def misspellings(dictionary: Dictionary, costs: np.ndarray, count: int, random: np.random.Generator) -> list[Use]:
    """Spellings that nobody has used, drawn from the channel, each with the word that it was made from.

    Labellers miss many typos, so without these the ranker learns to leave long, plainly misspelled words alone.
    """
    standard = np.flatnonzero((dictionary.is_standard & dictionary.is_in_word_list)[: dictionary.vocabulary])
    standard = standard[[len(word) > 4 and word.isascii() and word.isalpha() for word in dictionary.words[standard]]]
    if not count or not len(standard):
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
    takes the place of another, or of one that is used like it. Labelled posts hold few of these, and they matter most.
    """
    tokens, facts, rows = tokenize(texts), dictionary.facts, variants.rows
    ids, posts = dictionary.index.find(tokens.keys), np.repeat(np.arange(len(texts)), np.diff(tokens.offsets))
    has_few_capitals = np.bincount(posts, np.where(tokens.cases & CASE_MASK == LOWER, 1, -2))[posts] > 0
    is_slot = (tokens.kinds == WORD) & (tokens.ends - tokens.starts > 1) & has_few_capitals
    is_ordinary = (tokens.cases == LOWER) & (facts["tier"][ids] <= DICTIONARY)
    is_short = (rows["length"] <= 5) & (rows["length"] > 1) & (rows["digits"] + rows["pieces"] == 1)
    is_short &= (rows["longest_run"] < 3) & (rows["letter_distance"] > 0)
    is_real = is_short & (rows["tier"] <= DICTIONARY)
    kinds = (
        (str.capitalize, (tokens.cases == TITLE) & (facts["titled"][ids] > 0.7), is_short),
        (
            str.upper,
            (tokens.cases == UPPER) & (facts["shouted"][ids] > 0.7),
            is_short & (rows["spaces"] == 0) & (rows["length"] <= 4),
        ),
        (str.lower, is_ordinary & (facts["frequency"][ids] < 5), is_real),
    )
    planted: list[tuple[int, str]] = []
    for recase, is_suitable, is_suited in kinds:
        slots, suited = np.flatnonzero(is_slot & is_suitable), np.flatnonzero(is_suited)
        if len(slots) and len(suited):
            chances = np.exp(0.3 * rows["count"][suited].astype(float))
            picks = random.choice(suited, count // len(kinds), p=chances / chances.sum()).tolist()
            words = (recase(variants.variants[row]) for row in picks)
            planted += zip(random.choice(slots, len(picks)).tolist(), words, strict=True)
    for row in np.flatnonzero(is_real & (rows["share"] > 0.2)).tolist():
        slots = np.flatnonzero(is_slot & is_ordinary & np.isin(ids, _used_like(variants.variants[row], dictionary)))
        planted += (
            (slot, variants.variants[row]) for slot in random.permutation(slots)[: int(rows["seen"][row]) // 6].tolist()
        )
    made, origins = [], tokens.characters.offsets[posts]
    for token, word in planted:
        text, start, end = (
            texts[posts[token]],
            *(int(at[token] - origins[token]) for at in (tokens.starts, tokens.ends)),
        )
        made.append(LabelledPost(text[:start] + word + text[end:], [Span(start, start + len(word), ())]))
    return made


def _used_like(word: str, dictionary: Dictionary) -> np.ndarray:
    """The words that share its ordinary sense. Slang has no such form as "causes", so that form's neighbours tell."""
    snapshot, facts = dictionary.snapshot, dictionary.facts
    (inflected,) = dictionary.in_vocabulary(dictionary.find([word + "s"]))
    if (
        inflected < 0
        or facts["tier"][inflected] > DICTIONARY
        or facts["listed"][inflected] > facts["listed_kept"][inflected]
    ):
        return np.zeros(0, np.int32)
    neighbours = snapshot.similar(word + "s", "svd", 30)
    return dictionary.find([word + "s", *(other[:-1] for other, _ in neighbours if other.endswith("s"))])


class NewWordDescriber(Describer):
    """Describes the words of `new` as if general English had never used them."""

    def __init__(self, dictionary: Dictionary, costs: np.ndarray, rewriter: Rewriter | None, new: Set[str]) -> None:
        super().__init__(dictionary, costs, rewriter)
        self._new = new

    def describe(self, words: Sequence[str]) -> Evidence:
        evidence = super().describe(words)
        rows, is_new = evidence.rows, np.array([word in self._new for word in words], bool)[evidence.word]
        rows["general"][is_new], rows["general_gain"][is_new] = 0, rows["form_general"][is_new]
        rows["surplus"][is_new] = rows["frequency"][is_new] - UNLISTED_FREQUENCY
        return evidence
