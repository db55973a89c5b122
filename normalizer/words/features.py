"""The evidence for each candidate of a word, apart from any one post."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from normalizer.forest import Columns
from normalizer.language_model import context_fits, near_lifts, possible_shares
from normalizer.spelling.channel import channel_cost, table_shape
from normalizer.spelling.forms import (
    LETTERS,
    SKELETON,
    SQUEEZED,
    WRITTEN,
    Forms,
    common_prefix,
    edit_distance,
    form,
    forms_of,
    is_subsequence,
    longest_run,
)
from normalizer.words.candidates import Candidates, Proposer
from normalizer.words.dictionary import Dictionary
from state.jit.kernel import kernel

_SPELLING_FEATURES = (
    *("length", "longest_run", "digits", "marks", "vowels", "candidate_length", "spaces", "apostrophes"),
    *("channel", "distance", "letter_distance", "squeezed_distance", "skeleton_distance"),
    *(
        "prefix",
        "suffix",
        "abbreviates",
        "extends",
        "same_first",
        "same_last",
        "unshared",
        "added_ending",
        "lost_ending",
        "channel_per_edit",
    ),
)
_SPELLING = np.dtype([(name, np.float32) for name in _SPELLING_FEATURES])
_CANDIDATE_FACTS = ("frequency", "titled", "tier", "name_tier", "general", "surplus", "chosen")
_NO_VECTOR = -1.0
_SHARE_MIN_COUNT = 40


@dataclass(frozen=True)
class Evidence:
    """One row for each candidate, in order of word."""

    word: np.ndarray
    forms: list[str]
    columns: dict[str, np.ndarray]


def is_attested(columns: Columns) -> np.ndarray:
    """The rows whose form some label gives for their variant."""
    return columns["labelled"] + columns["listed_as"] > 0


class Describer:
    def __init__(self, dictionary: Dictionary, costs: np.ndarray) -> None:
        self.dictionary, self._costs = dictionary, costs
        self._proposer = Proposer(dictionary, costs)

    def describe(self, words: Sequence[str]) -> Evidence:
        dictionary = self.dictionary
        ids, spellings = dictionary.find(words), forms_of(words, dictionary.digit_sounds)
        candidates = self._proposer.propose(ids, spellings)
        forms = dictionary.words[candidates.head]
        splits = np.flatnonzero(candidates.tail >= 0)
        forms[splits] += " " + dictionary.words[candidates.tail[splits]]
        compared = np.empty(len(forms), _SPELLING)
        _compare(spellings, candidates.word, forms_of(forms.tolist(), dictionary.digit_sounds), self._costs, compared)

        word_ids = ids[candidates.word]
        first = dictionary.ends[candidates.head, 0]
        last = dictionary.ends[np.where(candidates.tail >= 0, candidates.tail, candidates.head), 1]
        columns = {name: compared[name] for name in _SPELLING_FEATURES}
        columns |= {name: facts[word_ids] for name, facts in dictionary.facts.items()}
        columns |= self._candidate_facts(first, last, columns["spaces"] > 0)
        columns |= self._labels(word_ids, candidates, columns)
        in_vocabulary = [dictionary.in_vocabulary(side) for side in (word_ids, first, last)]
        columns |= self._usage(*in_vocabulary)
        columns |= {"alias_cost": candidates.alias_cost, "meaning_rank": candidates.meaning_rank}
        columns["channel_per_letter"] = columns["channel"] / columns["candidate_length"]
        columns["frequency_gain"] = columns["candidate_frequency"] - columns["frequency"]
        columns["general_gain"] = columns["candidate_general"] - columns["general"]
        columns["titled_gain"] = np.where(columns["count"] > 0, columns["candidate_titled"] - columns["titled"], 0)
        columns["plausibility"] = 1.5 * columns["popularity"] - np.minimum(
            columns["channel"], columns["alias_cost"] + 2.5
        )
        columns["overall"] = columns["plausibility"] + 4 * (columns["skipgram"] + columns["svd"])
        for name in ("plausibility", "overall", "skipgram", "svd", "fit"):
            columns[f"{name}_lead"] = leads(candidates.word, columns[name].astype(np.float32))
        is_measurable = (columns["count"] >= np.log(_SHARE_MIN_COUNT)) & (np.min(in_vocabulary, axis=0) >= 0)
        rows = np.flatnonzero(is_measurable & ((columns["plausibility_lead"] > -5) | is_attested(columns)))
        columns["share"] = np.full(len(forms), -1, np.float32)
        if len(rows):
            columns["share"][rows] = possible_shares(
                dictionary.model, dictionary.words_before, *(ids[rows] for ids in in_vocabulary)
            )
        return Evidence(candidates.word, forms.tolist(), columns)

    def _candidate_facts(self, first: np.ndarray, last: np.ndarray, is_phrase: np.ndarray) -> dict[str, np.ndarray]:
        """A phrase is described by the rarer of its two ends."""
        dictionary = self.dictionary
        popularity = dictionary.popularity
        rarer = np.where(popularity[first] < popularity[last], first, last)
        heads = dictionary.in_vocabulary(np.where(is_phrase, first, -1))
        lift = near_lifts(dictionary.model, heads, dictionary.in_vocabulary(last))
        together = popularity[first] + popularity[last] - 9 + lift / np.log(10)
        columns = {f"candidate_{name}": dictionary.facts[name][rarer] for name in _CANDIDATE_FACTS}
        return columns | {
            "popularity": np.where(is_phrase, together, popularity[first]),
            "phrase_lift": lift,
        }

    def _labels(
        self, word_ids: np.ndarray, candidates: Candidates, columns: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        dictionary = self.dictionary
        known = np.append(dictionary.pair_variants.astype(np.int64) << 32 | dictionary.pair_standards, 1 << 62)
        asked = word_ids.astype(np.int64) << 32 | candidates.head
        places = np.searchsorted(known, asked)
        found = (known[places] == asked) & (candidates.tail < 0)
        uses = np.zeros((len(asked), 2), np.float32)
        uses[found] = dictionary.pair_uses[places[found]]
        return {
            "labelled": uses[:, 0],
            "labelled_share": (uses[:, 0] + 0.05) / (columns["seen"] + 0.5),
            "kept_share": (columns["kept"] + 0.25) / (columns["seen"] + 0.5),
            "listed_as": uses[:, 1],
        }

    def _usage(self, words: np.ndarray, first: np.ndarray, last: np.ndarray) -> dict[str, np.ndarray]:
        """How alike the stream uses the two: by each kind of vector, by Brown class, and by the counts themselves."""
        dictionary, snapshot = self.dictionary, self.dictionary.snapshot
        columns = {name: np.full(len(words), _NO_VECTOR, np.float32) for name in ("skipgram", "svd", "brown")}
        columns |= {name: np.zeros(len(words), np.float32) for name in ("fit", "worse_fit", "fit_gain")}
        rows = np.flatnonzero((words >= 0) & (first >= 0) & (last >= 0))
        if len(rows):
            words, first, last = words[rows], first[rows], last[rows]
            for name, vectors in (("skipgram", snapshot.skipgram), ("svd", snapshot.svd)):
                columns[name][rows] = (vectors.pair_cosines(words, first) + vectors.pair_cosines(words, last)) / 2
            classes = snapshot.clusters.classes
            columns["brown"][rows] = snapshot.clusters.kinship[classes[words], classes[last]]
            fits = context_fits(dictionary.model, dictionary.words_before, words, first, last)
            distinct, places = np.unique(words, return_inverse=True)
            own = context_fits(dictionary.model, dictionary.words_before, distinct, distinct, distinct)
            columns["fit"][rows], columns["worse_fit"][rows] = fits.sum(axis=1), fits.min(axis=1)
            columns["fit_gain"][rows] = fits.sum(axis=1) - own.sum(axis=1)[places]
        return columns


@kernel
def leads(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each score less the best of the others in its group."""
    margins, start = np.empty(len(scores), np.float32), 0
    while start < len(scores):
        end, best, second = start, -np.inf, -np.inf
        while end < len(scores) and groups[end] == groups[start]:
            best, second = max(best, scores[end]), max(second, min(best, scores[end]))
            end += 1
        for row in range(start, end):
            margins[row] = min(20.0, scores[row] - (second if scores[row] == best else best))
        start = end
    return margins


@kernel
def _compare(words: Forms, word_of: np.ndarray, candidates: Forms, costs: np.ndarray, rows: np.ndarray) -> None:
    table = np.empty(table_shape(), np.float32)
    for i in range(len(rows)):
        row, word = rows[i], word_of[i]
        written, meant = form(words, word, WRITTEN), form(candidates, i, WRITTEN)
        row.length, row.candidate_length, row.longest_run = len(written), len(meant), longest_run(written)
        row.digits = row.marks = row.vowels = row.spaces = row.apostrophes = 0
        for point in written:
            row.digits += ord("0") <= point <= ord("9")
            row.marks += point < ord("0")
            row.vowels += (point in (ord("a"), ord("e"), ord("i"), ord("o"), ord("u"))) / len(written)
        for point in meant:
            row.spaces += point == ord(" ")
            row.apostrophes += point == ord("'")
        row.channel, row.distance = channel_cost(costs, written, meant, table), edit_distance(written, meant)
        row.letter_distance = edit_distance(form(words, word, LETTERS), form(candidates, i, LETTERS))
        row.skeleton_distance = edit_distance(form(words, word, SKELETON), form(candidates, i, SKELETON))
        short, full = form(words, word, SQUEEZED), form(candidates, i, SQUEEZED)
        row.squeezed_distance = edit_distance(short, full)
        row.abbreviates, row.extends = is_subsequence(short, full), is_subsequence(meant, written)
        row.prefix = common_prefix(written, meant) / len(written)
        row.suffix = common_prefix(written[::-1], meant[::-1]) / len(written)
        shared = common_prefix(written, meant)
        # The ending that one has and the other lacks, by its last letter: -s, -d and -g each behave in their own way.
        row.added_ending = written[-1] if shared == len(meant) else 0
        row.lost_ending = meant[-1] if shared == len(written) else 0
        row.unshared = min(len(written), len(meant)) - shared
        row.channel_per_edit = row.channel / max(1.0, row.distance)
        row.same_first, row.same_last = written[0] == meant[0], written[-1] == meant[-1]
