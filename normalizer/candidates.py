"""For each word, the few standard forms that it might stand for: by label, by spelling, by meaning, or split in two."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from normalizer.channel import prepare, prepared_cost, table_shape
from normalizer.dictionary import Dictionary
from normalizer.spelling import SKELETON, SQUEEZED, WRITTEN, Forms, form, forms_of
from state.kernel import kernel, step
from state.keys import KEY_SEED, KeyIndex, extend_key, find_key, mix, prefetch_key, span_key
from state.simd import prefetch_item

BY_SPELLING = 6
BY_MEANING = 3
_BUCKET = 14  # A key leads to this many entries at most, the commonest.
_MEANING_TARGETS = 8000
_MEANING_MIN_COUNT = 8
_MAX_KEYS = 128
# In nats: how far a form may trail the best, what no form may cost, and how near a labelled variant counts as near.
_MARGIN, _HOPELESS, _NEAR_ALIAS = 8.0, 18.0, 10.0
_FAR = 30.0  # The cost given to a candidate that no labelled variant vouches for.

# All that a search needs of a spelling, in one cache line.
_SPELLING = np.dtype(
    [("start", "u4"), ("length", "u1"), ("is_alias", "?"), ("standard", "i4"), ("head_start", "f4")], align=True
)


class Candidates(NamedTuple):
    """Rows in order of word. The form is entry `head`, followed by entry `tail` unless that is -1."""

    word: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    alias_cost: np.ndarray  # The channel cost from the nearest labelled variant of this form.
    meaning_rank: np.ndarray


class _Index(NamedTuple):
    """Spellings that lead to standard entries: their own, and those of their labelled variants."""

    points: np.ndarray
    spellings: np.ndarray  # Of `_SPELLING`.
    table: np.ndarray  # From a key to its bucket.
    starts: np.ndarray
    members: np.ndarray


class Proposer:
    def __init__(self, dictionary: Dictionary, costs: np.ndarray) -> None:
        self._dictionary, self._costs = dictionary, costs
        share = (dictionary.pair_uses.sum(1) + 0.01) / (dictionary.facts["seen"] + dictionary.facts["listed"])[
            dictionary.pair_variants
        ]
        own = np.flatnonzero(dictionary.is_standard)
        standards = np.append(own, dictionary.pair_standards[share > 0.5]).astype(np.int32)
        spelled = np.append(own, dictionary.pair_variants[share > 0.5])
        order = np.argsort(-dictionary.popularity[spelled], kind="stable")
        forms = forms_of(dictionary.words[spelled[order]].tolist(), dictionary.digit_sounds)
        spellings = np.empty(len(order), _SPELLING)
        spellings["start"], spellings["length"] = forms.bounds[:, WRITTEN], np.diff(forms.bounds)[:, WRITTEN]
        spellings["standard"], spellings["is_alias"] = standards[order], order >= len(own)
        spellings["head_start"] = 1.5 * dictionary.popularity[standards[order]] - 2.5 * spellings["is_alias"]
        (keys, members), index = _index_keys(forms), KeyIndex()
        buckets = _buckets(index.add(keys), members, index.size)
        self._index = _Index(forms.points, spellings, index.table, *buckets)

    def propose(self, ids: np.ndarray, forms: Forms) -> Candidates:
        dictionary = self._dictionary
        labelled = np.stack(
            [np.searchsorted(dictionary.pair_variants, ids, side) for side in ("left", "right")], axis=1
        )
        entries = (dictionary.index.table, dictionary.is_standard, dictionary.popularity.astype(np.float32, copy=False))
        labels = (labelled, dictionary.pair_standards)
        rows, alias_costs = _propose(forms, ids, self._index, entries, labels, self._by_meaning(ids), self._costs)
        word, head, tail, meaning_rank = np.ascontiguousarray(rows.T)
        return Candidates(word, head, tail, alias_costs, meaning_rank)

    @cached_property
    def _meaning_targets(self) -> tuple[np.ndarray, np.ndarray]:
        dictionary = self._dictionary
        ids = np.flatnonzero(dictionary.is_standard[: dictionary.vocabulary])[:_MEANING_TARGETS]
        return ids, self._meanings(ids)

    def _meanings(self, ids: np.ndarray) -> np.ndarray:
        snapshot = self._dictionary.snapshot
        return np.hstack([snapshot.skipgram.unit(ids), snapshot.svd.unit(ids)])

    def _by_meaning(self, ids: np.ndarray) -> np.ndarray:
        """The nearest standard words by skip-gram and SVD together, or -1."""
        nearest = np.full((len(ids), BY_MEANING), -1, np.int32)
        known = np.flatnonzero(self._dictionary.facts["count"][ids] >= np.log(_MEANING_MIN_COUNT))
        for start in range(0, len(known), 256):
            chunk = known[start : start + 256]
            targets, meanings = self._meaning_targets
            nearest[chunk] = _nearest(self._meanings(ids[chunk]) @ meanings.T, ids[chunk], targets)
        return nearest


@kernel
def _nearest(cosines: np.ndarray, words: np.ndarray, targets: np.ndarray) -> np.ndarray:
    nearest, best = np.full((len(words), BY_MEANING), -1, np.int32), np.empty(BY_MEANING, np.float32)
    for row in range(len(words)):
        best[:] = 0
        for column in range(len(targets)):
            if cosines[row, column] > best[-1] and targets[column] != words[row]:
                _insert(best, nearest[row], cosines[row, column], targets[column])
    return nearest


@step
def _insert(scores: np.ndarray, items: np.ndarray, score: float, item: int) -> None:
    """Into a list kept best first, whose last member drops out."""
    place = len(scores) - 1
    while place and score > scores[place - 1]:
        scores[place], items[place] = scores[place - 1], items[place - 1]
        place -= 1
    scores[place], items[place] = score, item


@step
def _key_without(points: np.ndarray, skipped: int, space: int) -> int:
    key = extend_key(KEY_SEED, space)
    for i in range(len(points)):
        if i != skipped:
            key = extend_key(key, points[i])
    return mix(key)


@step
def _keys(forms: Forms, word: int, is_query: bool, keys: np.ndarray) -> int:
    """Two spellings share a key if their squeezed forms or skeletons differ by one letter on each side at most,
    or if the query is a clipping. Whole forms have keys of their own, so that near misses cannot crowd them out.
    """
    count = 0
    for kind in (SQUEEZED, SKELETON):
        points = form(forms, word, kind)
        keys[count] = _key_without(points, -1, kind)
        count += 1
        if is_query:
            keys[count] = _key_without(points, -1, -kind)
            count += 1
        for skipped in range(len(points) if len(points) > 1 + (kind == SKELETON) else 0):
            keys[count] = _key_without(points, skipped, -kind)
            count += 1
            if is_query:
                keys[count] = _key_without(points, skipped, kind)
                count += 1
            if count > _MAX_KEYS // 2 * (1 + (kind == SKELETON)) - 12:
                break
    points = form(forms, word, SQUEEZED)
    for length in range(len(points) if is_query else 3, min(6, len(points) + 1 if is_query else len(points) - 1)):
        keys[count] = _key_without(points[:length], -1, 0)
        count += 1
    return count


@kernel
def _index_keys(forms: Forms) -> tuple[np.ndarray, np.ndarray]:
    size = len(forms.points) + 8 * len(forms.bounds) + _MAX_KEYS
    keys, spellings, count = np.empty(size, np.int64), np.empty(size, np.int32), 0
    for spelling in range(len(forms.bounds)):
        added = _keys(forms, spelling, False, keys[count:])
        for i in range(added):
            spellings[count + i] = spelling
        count += added
    return keys[:count], spellings[:count]


@kernel
def _buckets(buckets: np.ndarray, spellings: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    sizes, starts = np.zeros(size, np.int32), np.zeros(size + 1, np.int32)
    for bucket in buckets:
        sizes[bucket] += sizes[bucket] < _BUCKET
    for bucket in range(size):
        starts[bucket + 1] = starts[bucket] + sizes[bucket]
    members = np.empty(starts[size], np.int32)
    for i in range(len(buckets)):
        if sizes[buckets[i]]:
            members[starts[buckets[i] + 1] - sizes[buckets[i]]] = spellings[i]
            sizes[buckets[i]] -= 1
    return starts, members


@step
def _offer(rows: np.ndarray, first: int, count: int, word: int, head: int, tail: int) -> int:
    """The row of this candidate, which is `count` if it is new."""
    for row in range(first, count):
        if rows[row, 1] == head and rows[row, 2] == tail:
            return row
    rows[count, 0], rows[count, 1], rows[count, 2], rows[count, 3] = word, head, tail, BY_MEANING
    return count


@step
def _best_split(written: np.ndarray, entries: tuple[np.ndarray, np.ndarray, np.ndarray]) -> tuple[int, int]:
    table, is_standard, popularity = entries
    best, best_head, best_tail = 7.0, -1, -1
    for cut in range(1, len(written)):
        head, tail = find_key(table, span_key(written, 0, cut)), -1
        if is_standard[head]:
            tail = find_key(table, span_key(written, cut, len(written)))
        score = popularity[head] + popularity[tail] + 0.5 * min(cut, len(written) - cut, 3)
        if is_standard[tail] and score > best:
            phrase = KEY_SEED
            for i in range(len(written)):
                phrase = extend_key(extend_key(phrase, ord(" ")) if i == cut else phrase, written[i])
            whole = find_key(table, mix(phrase))
            best, best_head, best_tail = (score, whole, -1) if is_standard[whole] else (score, head, tail)
    return best_head, best_tail


@step
def _gather(index: _Index, keys: np.ndarray, word: int, tried_for: np.ndarray, tried: np.ndarray) -> int:
    """List the spellings in these keys' buckets, once each. Each pass fetches what the next will read."""
    for k in range(len(keys)):
        prefetch_key(index.table, keys[k])
    for k in range(len(keys)):
        keys[k] = find_key(index.table, keys[k])
        prefetch_item(index.starts, max(keys[k], 0))
    for k in range(len(keys)):
        prefetch_item(index.members, index.starts[max(keys[k], 0)])
    count = 0
    for bucket in keys:
        for member in range(index.starts[bucket], index.starts[bucket + 1] if bucket >= 0 else 0):
            spelling = tried[count] = index.members[member]
            prefetch_item(index.spellings, spelling)
            count += tried_for[spelling] != word
            tried_for[spelling] = word
    for attempt in range(count):
        prefetch_item(index.points, index.spellings[tried[attempt]].start)
    return count


@step
def _try(
    index: _Index,
    tried: np.ndarray,
    written: np.ndarray,
    own: int,
    channel: tuple[np.ndarray, np.ndarray],
    best: tuple[np.ndarray, np.ndarray],
    aliases: tuple[np.ndarray, np.ndarray],
) -> int:
    """Fill `best` with scores and entries, and `aliases` with costs and entries. Returns the number of aliases."""
    (costs, table), (scores, entries), count = channel, best, 0
    prepare(costs, written, table)
    for place in range(BY_SPELLING):
        scores[place], entries[place] = -np.inf, -1
    for attempt in tried:
        spelling = index.spellings[attempt]
        limit = min(_HOPELESS, spelling.head_start - max(scores[-1], scores[0] - _MARGIN))
        limit = max(limit, _NEAR_ALIAS) if spelling.is_alias else limit
        if spelling.standard == own or limit <= 0:
            continue
        meant = index.points[spelling.start : spelling.start + spelling.length]
        cost = prepared_cost(costs, written, meant, table, limit)
        if spelling.is_alias and cost < _FAR:
            aliases[0][count], aliases[1][count] = cost, spelling.standard
            count += 1
        listed = BY_SPELLING  # A form that is reached twice keeps its better score.
        for place in range(BY_SPELLING):
            if entries[place] == spelling.standard:
                listed = place + 1
        if spelling.head_start - cost > scores[listed - 1]:
            _insert(scores[:listed], entries[:listed], spelling.head_start - cost, spelling.standard)
    return count


@kernel
def _propose(
    forms: Forms,
    ids: np.ndarray,
    index: _Index,
    entries: tuple[np.ndarray, np.ndarray, np.ndarray],
    labels: tuple[np.ndarray, np.ndarray],
    by_meaning: np.ndarray,
    costs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    spans, label_standards = labels
    most = 0
    for word in range(len(ids)):
        most += BY_SPELLING + BY_MEANING + 2 + spans[word, 1] - spans[word, 0]
    rows, alias_costs, count = np.empty((most, 4), np.int32), np.empty(most, np.float32), 0
    keys, table = np.empty(_MAX_KEYS, np.int64), np.empty(table_shape(), np.float32)
    tried, tried_for = np.empty(_MAX_KEYS * _BUCKET + 1, np.int32), np.full(len(index.spellings), -1, np.int32)
    scores, best = np.empty(BY_SPELLING, np.float32), np.empty(BY_SPELLING, np.int32)
    aliases = np.empty(len(tried), np.float32), np.empty(len(tried), np.int32)
    for word in range(len(ids)):
        written, first = form(forms, word, WRITTEN), count
        attempts = _gather(index, keys[: _keys(forms, word, True, keys)], word, tried_for, tried)
        near_aliases = _try(index, tried[:attempts], written, ids[word], (costs, table), (scores, best), aliases)
        for label in range(spans[word, 0], spans[word, 1]):
            count = max(count, 1 + _offer(rows, first, count, word, label_standards[label], -1))
        for place in range(BY_SPELLING):
            if best[place] >= 0 and scores[place] > scores[0] - _MARGIN:
                count = max(count, 1 + _offer(rows, first, count, word, best[place], -1))
        for rank in range(BY_MEANING):
            if by_meaning[word, rank] >= 0:
                row = _offer(rows, first, count, word, by_meaning[word, rank], -1)
                rows[row, 3], count = rank, max(count, row + 1)
        head, tail = _best_split(written, entries)
        if head >= 0:
            count = max(count, 1 + _offer(rows, first, count, word, head, tail))
        for row in range(first, count):
            alias_costs[row] = _FAR
            for alias in range(near_aliases if rows[row, 2] < 0 else 0):
                if aliases[1][alias] == rows[row, 1]:
                    alias_costs[row] = min(alias_costs[row], aliases[0][alias])
    return rows[:count], alias_costs[:count]
