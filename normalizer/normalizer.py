"""The normalizer that users call."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np

from normalizer import english, languages, lexicon
from normalizer.forest import probability
from normalizer.labels import fold
from normalizer.language_model import LanguageModel
from normalizer.lexicon import Lexicon
from normalizer.merges import find_merges
from normalizer.never_write import NeverWrite, built_in
from normalizer.ranker import Ranker
from normalizer.reader import Reader, Reading
from normalizer.results import Alternative, Edit, Result, Variant
from normalizer.shortlists import Shortlists
from normalizer.variants import variants_by_standard
from normalizer.word_features import Describer
from state.keys import keys_of
from state.model import Model
from state.snapshot import Snapshot
from state.tokenizer import Tokens, tokenize

THRESHOLD = 0.45
_BATCH = 4096

# A change to tokens first to last: (first, last, form, confidence, alternatives).
_Choice = tuple[int, int, str, float, tuple[tuple[str, float], ...]]


class Normalizer:
    """Answers from one snapshot in memory. Safe to share between threads.

    `threshold` is the confidence that an edit needs. Words in `protect` are never changed, and those in `pin`
    always become what it says. `never_write` replaces the built-in list of slurs.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        *,
        threshold: float = THRESHOLD,
        protect: Iterable[str] = (),
        pin: Mapping[str, str] | None = None,
        never_write: Iterable[str] | None = None,
    ) -> None:
        if isinstance(protect, str) or isinstance(never_write, str):
            raise TypeError("protect and never_write take a list of words, not one string")
        self.snapshot = snapshot
        self.version = snapshot.version.number if snapshot.version else 0
        self.threshold = _checked(threshold)
        self._pinned = dict(zip(keys_of(list(pin or {})).tolist(), (pin or {}).values(), strict=True))
        self._protected = {*keys_of(list(protect)).tolist(), *self._pinned}
        self._never_write = built_in() if never_write is None else NeverWrite(never_write)
        self._ranker, self._model = Ranker.of(snapshot), LanguageModel.of(snapshot)
        self._lexicon = Lexicon.from_arrays(snapshot.part("lexicon"))
        shortlists = Shortlists(snapshot.counts, self._lexicon, self._rank_unseen)
        self._reader = Reader(snapshot, self._model, shortlists, self._ranker.is_english)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        threshold: float = THRESHOLD,
        protect: Iterable[str] = (),
        pin: Mapping[str, str] | None = None,
        never_write: Iterable[str] | None = None,
    ) -> "Normalizer":
        """The current version of a model in a folder or at a Redis URL, or else the bundled starter."""
        snapshot = Model(model or english.STARTER).snapshot()
        return cls(snapshot, threshold=threshold, protect=protect, pin=pin, never_write=never_write)

    def normalize(self, text: str, *, threshold: float | None = None, alternatives: int = 0) -> Result:
        """Everything outside an edit comes back as it was. Each edit lists up to `alternatives` other readings."""
        return self.normalize_many([text], threshold=threshold, alternatives=alternatives)[0]

    def normalize_many(self, texts: Iterable[str], *, threshold: float | None = None, alternatives: int = 0) -> list[Result]:
        """The same for many posts, many times faster than one by one."""
        if isinstance(texts, str):
            raise TypeError("normalize_many takes a list of posts: for one post, call normalize")
        threshold = self.threshold if threshold is None else _checked(threshold)
        results, rest = [], iter(texts)
        while batch := list(islice(rest, _BATCH)):
            results += self._normalize_batch(batch, threshold, alternatives)
        return results

    @cached_property
    def lexicon(self) -> dict[str, list[Variant]]:
        """Each standard word's learned spellings, commonest first."""
        return variants_by_standard(self.snapshot, self._lexicon, self._never_write)

    def variants(self, word: str) -> list[Variant]:
        return self.lexicon.get(fold(word), [])

    @cached_property
    def _describer(self) -> Describer:
        return self._ranker.describer(self.snapshot, self._model)

    def _rank_unseen(self, words: list[str]) -> Lexicon:
        return lexicon.mine(words, self._describer, self._ranker.word_forest)

    def _normalize_batch(self, texts: list[str], threshold: float, alternatives: int) -> list[Result]:
        tokens = tokenize(texts)
        reading = self._reader.read(tokens)
        choices = {choice[0]: choice for choice in self._replacements(reading, threshold, alternatives)}
        choices |= {choice[0]: choice for choice in self._merges(tokens, reading, threshold)}
        pinned = np.flatnonzero(np.isin(tokens.keys, list(self._pinned))).tolist() if self._pinned else []
        if self._protected:
            choices = {at: c for at, c in choices.items() if self._protected.isdisjoint(tokens.keys[at : c[1] + 1].tolist())}
        choices |= {at: (at, at, self._pinned[int(tokens.keys[at])], 1.0, ()) for at in pinned}

        results = [Result(text, [], self.version) for text in texts]
        ordered = [choices[at] for at in sorted(choices)]
        firsts, lasts = [choice[0] for choice in ordered], [choice[1] for choice in ordered]
        posts = np.searchsorted(tokens.offsets, firsts, "right") - 1
        origins = tokens.characters.offsets[posts]
        places = (posts, tokens.starts[firsts] - origins, tokens.ends[lasts] - origins)
        is_foreign = (reading.passage.foreignness > languages.FOREIGN).tolist()
        for (first, _, form, confidence, others), post, start, end in zip(ordered, *(p.tolist() for p in places), strict=True):
            text, edits = texts[post], results[post].edits
            if (is_foreign[post] and int(tokens.keys[first]) not in self._pinned) or (edits and edits[-1].end > start):
                continue
            edit = Edit(start, end, text[start:end], _recased(form, text, start, end), round(confidence, 3))
            if others:
                edit.alternatives = tuple(Alternative(_recased(f, text, start, end), round(c, 3)) for f, c in others)
            edits.append(edit)
        for result in results:
            if result.edits:
                result.text = _edited(result.text, result.edits)
        return results

    def _replacements(self, reading: Reading, threshold: float, alternatives: int) -> Iterator[_Choice]:
        confidence = self._ranker.confidence(reading.columns)
        # A token's options exclude each other, so together they cannot be more than certain.
        confidence /= np.maximum(1, np.bincount(reading.token, confidence))[reading.token]
        rows = np.flatnonzero(confidence >= (0 if alternatives else threshold))
        rows = rows[np.lexsort((-confidence[rows], reading.token[rows]))]
        options: dict[int, list[tuple[str, float]]] = {}
        for token, form, chance in zip(reading.token[rows].tolist(), reading.forms[rows], confidence[rows].tolist(), strict=True):
            if form not in self._never_write:
                options.setdefault(token, []).append((form, chance))
        for token, ((form, chance), *others) in options.items():
            if chance >= threshold:
                yield token, token, form, chance, tuple(others[:alternatives])

    def _merges(self, tokens: Tokens, reading: Reading, threshold: float) -> Iterator[_Choice]:
        counts = self.snapshot.counts
        spans = (tokens.characters.folded, tokens.starts, tokens.ends)
        firsts, wholes, log_odds = find_merges(self._model, counts.index.table, counts.frequency, self._reader.edge, reading.passage, *spans)
        for first, form, chance in zip(firsts.tolist(), counts.words[wholes], probability(log_odds).tolist(), strict=True):
            if chance >= threshold and form not in self._never_write:
                yield first, first + 1, form, chance, ()


def _checked(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold is {threshold}, but it is a probability: give 0 to 1")
    return threshold


def _recased(form: str, text: str, start: int, end: int) -> str:
    original = text[start:end]
    if original.isupper():
        # One capital is shouting only if the words around it are.
        around = text[max(0, start - 8) : start] + text[end : end + 8]
        if sum(map(str.isupper, original)) > 1 or sum(map(str.isupper, around)) > 1 + sum(map(str.islower, around)):
            return form.upper()
    return form[:1].upper() + form[1:] if original[0].isupper() else form


def _edited(text: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for edit in edits:
        pieces += (text[done : edit.start], edit.replacement)
        done = edit.end
    return "".join(pieces) + text[done:]
