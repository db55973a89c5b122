"""Gathers the evidence that each suspect is each of its matches in disguise."""

import re
from dataclasses import dataclass

import numpy as np

from normalizer.forest import Feature, record_of
from normalizer.language_model import near_lifts
from normalizer.masked.matching import Matcher
from normalizer.masked.suspects import find_suspects, unveiled
from normalizer.spelling.forms import forms_of
from normalizer.spelling.letter_model import spelling_costs
from normalizer.word_list import UNLISTED
from normalizer.words.evidence import Describer
from normalizer.words.usage import leads
from state.text.characters import CAPITAL, spell
from state.text.keys import keys_of
from state.text.tokenizer import EDGE, OPENS_SENTENCE, Tokens

FEATURES = {
    "cost": Feature("Of the edits that turn the form into what is written", -1),
    "cost_per_letter": Feature("The same, over the form's length", -1),
    "popularity": Feature("The form's Zipf value", 1),
    "sensitive": Feature("Whether people have cause to hide the form", 1),
    "lead": Feature("Over the best other match, by cost, frequency and context", 1),
    "innocent_lead": Feature("For plain letters: over the best other word that they could be a slip for", 1),
    "left_lift": Feature("How well the form follows the word before", 1),
    "right_lift": Feature("How well it leads to the word after", 1),
    "same_first": Feature("Whether it begins as the form does", 1),
    "same_last": Feature("Whether it ends as the form does"),
    "extra_length": Feature("Its length less the form's"),
    "form_length": Feature("In letters"),
    "own_frequency": Feature("Its own Zipf value, in English or another language", -1),
    "own_tier": Feature("Its own tier in the word list, as a word, a name or an abbreviation", 1),
    "own_titled": Feature("The share of its uses in the stream that have a capital, or -1"),
    "surprise": Feature("For each character, under the letter model", 1),
    "piece_popularity": Feature("Of the rarest of its runs of letters", -1),
    "stars": Feature("Asterisks"),
    "symbols": Feature("Other symbols"),
    "separators": Feature("Spaces, dots, hyphens and the like"),
    "digits": Feature("Digits"),
    "edge_digits": Feature("Digits at its start or end"),
    "veiled": Feature("Whether it has look-alike letters or invisible characters"),
    "titled": Feature("Whether it has a capital within a sentence", -1),
}
RECORD = record_of(FEATURES)
_LETTERS, _SEPARATOR, _SYMBOL = re.compile("[a-z]+"), re.compile("[-_./' ]"), re.compile("[^-_./' a-z0-9*]")
# Prices, quantities, model numbers, arithmetic and initials.
_NO_DISGUISE = re.compile(
    r"[$€£]\d.*|.*[$€£]\d\d.*|.*\d[$€£%]|.*\d{3}.*|.*\d[.,:*x/-]\d.*|\d+(?:s|st|nd|rd|th|[kmxpghd]|[kmg][bgm]|am|pm|ft|ml)"
    r"|[a-z]\d+|\w\*\w\*\w|(?:[a-z]\.){1,2}[a-z]s?"
)
_GREEK_OR_CYRILLIC = re.compile(r"[\u0300-\u052f !-@]+")
_SPELLED_OUT = re.compile(r"(?:\w[-_. ]){3,}\w")
_TIERS = ("tier", "name_tier", "abbreviation_tier")
_MIN_LISTED_SHARE = 0.45  # With fewer English words than this, a post's unknown words are taken to be foreign.


@dataclass(frozen=True)
class Evidence:
    """One row for each suspect and form, in order of suspect."""

    first: np.ndarray
    last: np.ndarray
    written: np.ndarray  # Of str, as are the forms.
    forms: np.ndarray
    is_plain: np.ndarray  # Whether the suspect is ASCII letters alone.
    scores: np.ndarray  # By cost, frequency and context.
    rows: np.ndarray  # Of `RECORD`.


class Examiner:
    def __init__(self, describer: Describer) -> None:
        self._describer, self._dictionary = describer, describer.dictionary
        self.matcher = Matcher(describer.dictionary)
        dictionary = describer.dictionary
        self._is_listed = (dictionary.is_in_word_list if dictionary.has_word_list else dictionary.is_standard).copy()
        self._is_listed |= dictionary.facts["tier"] < UNLISTED
        self._is_listed[self.matcher.ids[: self.matcher.targets.sensitive]] = True
        self._is_listed[-1] = False

    def examine(self, tokens: Tokens) -> Evidence:
        suspects = find_suspects(tokens, self._dictionary.index.table, self._is_listed)
        spelled = spell(tokens.characters.folded, tokens.starts[suspects.first], tokens.ends[suspects.last])
        distinct = {word: place for place, word in enumerate(w for w in dict.fromkeys(spelled) if _may_hide(w))}
        words = np.array(list(distinct), object)
        word, target, rows = self._describe(words.tolist())

        # Each suspect takes its spelling's rows.
        bounds = word.searchsorted(np.arange(len(words) + 2))
        spelling = np.array([distinct.get(written, len(words)) for written in spelled], int)
        sizes = np.diff(bounds)[spelling]
        suspect = np.repeat(np.arange(len(spelled)), sizes)
        taken = np.arange(len(suspect)) + np.repeat(bounds[spelling] - sizes.cumsum() + sizes, sizes)
        is_plain = np.array([_is_plain(written) for written in words], bool)[word[taken]]
        kept = ~is_plain | (suspects.listed_share[suspect] >= _MIN_LISTED_SHARE)
        suspect, taken = suspect[kept], taken[kept]
        first, last, rows, target = suspects.first[suspect], suspects.last[suspect], rows[taken], target[taken]

        self._describe_context(tokens, first, last, self.matcher.ids[target], rows)
        scores = self.matcher.targets.priors[target] - rows["cost"] + 0.7 * (rows["left_lift"] + rows["right_lift"])
        rows["lead"] = leads(suspect.astype(np.int32), scores)
        endings = np.array(["'s" * written.endswith("'s") for written in words], object)[word[taken]]
        forms = self.matcher.words[target] + endings
        return Evidence(first, last, words[word[taken]], forms, is_plain[kept], scores, rows)

    def _describe(self, words: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All that holds wherever a spelling stands. Gives each row's word and target, and the rows."""
        dictionary, matcher = self._dictionary, self.matcher
        stems = [word.removesuffix("'s") for word in words]
        bare = list(map(unveiled, stems))
        found, costs = matcher.match(bare, np.array(list(map(_may_be_ordinary, stems)), bool))
        word, place = np.nonzero(found >= 0)
        target = found[word, place]
        kept = np.array([not _shows(stems[w], form) for w, form in zip(word, matcher.words[target], strict=True)], bool)
        kept &= ~self._is_listed[dictionary.find(stems)][word]
        word, place, target = word[kept], place[kept], target[kept]

        rows, shown, forms = np.zeros(len(word), RECORD), [bare[w] for w in word], matcher.words[target].tolist()
        written = [stems[w] for w in word]
        rows["cost"], rows["sensitive"] = costs[word, place], target < matcher.targets.sensitive
        rows["popularity"] = dictionary.popularity[matcher.ids[target]]
        shapes = np.array(list(map(_shape, written, shown, forms, strict=False)), np.float32).reshape(-1, len(_SHAPE))
        for name, column in zip(_SHAPE, shapes.T, strict=True):
            rows[name] = column
        rows["cost_per_letter"] = rows["cost"] / rows["form_length"]
        lengths = rows["form_length"] + rows["extra_length"] + 1
        rows["surprise"] = spelling_costs(dictionary.letter_models[0], forms_of(shown, {})) / lengths
        # The stream's count is left out, since a disguise that catches on is still a disguise.
        ids, rare = dictionary.find(written), dictionary.language.word_list.rare_zipf(keys_of(written))
        rows["own_frequency"] = np.max([dictionary.facts["general"][ids], dictionary.facts["foreign"][ids], *rare], 0)
        rows["own_tier"] = np.min([dictionary.facts[name][ids] for name in _TIERS], 0)
        rows["own_titled"] = dictionary.facts["titled"][ids]
        pieces = [_LETTERS.findall(spelling) or [""] for spelling in shown]
        ids = dictionary.find([piece for row in pieces for piece in row])
        popularity = dictionary.popularity[ids] * [len(piece) > 1 for row in pieces for piece in row]
        rows["piece_popularity"] = np.minimum.reduceat(popularity, np.cumsum([0, *map(len, pieces)])[:-1])
        self._describe_slips(written, forms, rows)
        return word, target, rows

    def _describe_slips(self, written: list[str], forms: list[str], rows: np.ndarray) -> None:
        """Plain letters may be an honest slip for some other word, which the usual candidates would hold."""
        plain = list(dict.fromkeys(filter(_is_plain, written)))
        rivals: dict[str, list[tuple[float, str]]] = {word: [] for word in plain}
        if plain:
            found = self._describer.describe(plain)
            scores = (1.5 * found.rows["popularity"] - found.rows["channel"]).tolist()
            for word, score, form in zip(found.word.tolist(), scores, self._describer.spell(found), strict=True):
                rivals[plain[word]].append((score, form))
        own = (1.5 * rows["popularity"] - rows["cost"]).tolist()
        rows["innocent_lead"] = [
            max([score, *(known for known, rival in rivals[word] if rival == form)])
            - max((known for known, rival in rivals[word] if rival != form), default=-15)
            if word in rivals
            else 20
            for word, form, score in zip(written, forms, own, strict=True)
        ]

    def _describe_context(
        self, tokens: Tokens, first: np.ndarray, last: np.ndarray, forms: np.ndarray, rows: np.ndarray
    ) -> None:
        dictionary, keys = self._dictionary, np.append(tokens.keys, keys_of([EDGE]))
        before = np.where(np.isin(first, tokens.offsets), -1, first - 1)
        after = np.where(np.isin(last + 1, tokens.offsets), -1, last + 1)
        left, right = (dictionary.in_vocabulary(dictionary.index.find(keys[side])) for side in (before, after))
        forms = dictionary.in_vocabulary(forms)
        rows["left_lift"] = near_lifts(dictionary.model, left, forms, len(rows))
        rows["right_lift"] = near_lifts(dictionary.model, forms, right, len(rows))
        initial, final = (
            tokens.characters.classes[at] & CAPITAL for at in (tokens.starts[first], tokens.ends[last] - 1)
        )
        rows["titled"] = (initial > final) & (tokens.cases[first] < OPENS_SENTENCE)


def _is_plain(word: str) -> bool:
    return word.isascii() and word.replace("'", "").isalpha()


def _shows(written: str, form: str) -> bool:
    """Whether the form stands there in full. One asterisk after a word marks a footnote or a correction."""
    return form in re.findall(r"[^\W_]+", written) or written == form.removesuffix("s") + "*" != form[:-2] + "s*"


def _may_hide(word: str) -> bool:
    """A word that is wholly in another alphabet is a word of another language."""
    return unveiled(word).isascii() and not _GREEK_OR_CYRILLIC.fullmatch(word) and not _NO_DISGUISE.fullmatch(word)


def _may_be_ordinary(word: str) -> bool:
    """Hyphens, accents, slips and asterisks at an end have honest uses, so only a sensitive word is read into them."""
    if _SPELLED_OUT.fullmatch(word):
        return True
    if word.startswith("*") or word.endswith("*") or _SEPARATOR.search(word):
        return False
    return not word.isalpha() or any(letter >= "\u0250" and not "\u1e00" <= letter <= "\u1eff" for letter in word)


_SHAPE = (
    *("same_first", "same_last", "extra_length", "form_length", "stars", "symbols", "separators", "digits"),
    *("edge_digits", "veiled"),
)


def _shape(written: str, shown: str, form: str) -> tuple[int, ...]:
    return (
        shown[:1] == form[0] or not shown[:1].isalpha(),
        shown[-1:] == form[-1],
        len(shown) - len(form),
        len(form),
        shown.count("*"),
        len(_SYMBOL.findall(shown)),
        len(_SEPARATOR.findall(shown)),
        sum(map(str.isdigit, shown)),
        len(shown) - len(shown.strip("0123456789")),
        written != shown,
    )
