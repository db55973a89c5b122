"""Finds the standard words that a spelling might be meant as, by shared keys and then by the channel's cost."""

from typing import NamedTuple

import numpy as np

from normalizer.spelling.channel import prepare, prepared_cost
from normalizer.spelling.forms import MAX_LENGTH, SKELETON, SQUEEZED, Forms, form, forms_of_spans, spans_between
from normalizer.words.dictionary import Dictionary
from state.jit.kernel import Integer, Real, kernel, step
from state.jit.simd import prefetch_item
from state.text.keys import KEY_SEED, KeyIndex, extend_key, find_key, mix, prefetch_key

BY_SPELLING = 8
_BUCKET = 16  # A key leads to this many entries at most, the commonest.
MAX_KEYS = 128
# In nats: how far a form may trail the best, what no form may cost, and how near a labelled variant counts as near.
MARGIN, _HOPELESS, _NEAR_ALIAS = 8.0, 21.0, 10.0
FAR = 30.0  # The cost given to a candidate that no labelled variant vouches for.
MAX_TRIED = MAX_KEYS * _BUCKET + 1
_RECENT = 1024

# All that a search needs of a spelling, in one cache line.
_SPELLING = np.dtype(
    [("start", "u4"), ("length", "u1"), ("is_alias", "?"), ("standard", "i4"), ("log_prior", "f4")], align=True
)


class SpellingIndex(NamedTuple):
    """Spellings that lead to standard entries: their own, and those of their labelled variants."""

    points: np.ndarray
    spellings: np.ndarray  # Of `_SPELLING`.
    table: np.ndarray  # From a key to its bucket.
    starts: np.ndarray
    members: np.ndarray

    @classmethod
    def of(cls, dictionary: Dictionary) -> SpellingIndex:
        share = (dictionary.pair_uses.sum(1) + 0.01) / (dictionary.facts["seen"] + dictionary.facts["listed"])[
            dictionary.pair_variants
        ]
        own = np.flatnonzero(dictionary.is_standard)
        standards = np.append(own, dictionary.pair_standards[share > 0.5]).astype(np.int32)
        spelled = np.append(own, dictionary.pair_variants[share > 0.5])
        order = np.argsort(-dictionary.popularity[spelled], kind="stable")
        letters, spellings = dictionary.characters, np.empty(len(order), _SPELLING)
        spans = spans_between(letters.offsets)[spelled[order]]
        forms = Forms(*forms_of_spans(letters.folded, spans, dictionary.digit_sounds))
        spellings["start"], spellings["length"] = spans[:, 0], np.minimum(spans[:, 1] - spans[:, 0], MAX_LENGTH)
        spellings["standard"], spellings["is_alias"] = standards[order], order >= len(own)
        spellings["log_prior"] = 1.5 * dictionary.popularity[standards[order]] - 2.5 * spellings["is_alias"]
        keys, members = _index_keys(forms)
        index = KeyIndex()
        index.make_room(len(keys) // 2)
        buckets = _buckets(index.add(keys), members, index.size)
        return cls(letters.folded, spellings, index.table, *buckets)


@step
def insert_ranked(scores: np.ndarray, items: np.ndarray, score: Real, item: Integer) -> None:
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
def spelling_keys(forms: Forms, word: int, is_query: bool, keys: np.ndarray) -> int:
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
            if count > MAX_KEYS // 2 * (1 + (kind == SKELETON)) - 12:
                break
    points = form(forms, word, SQUEEZED)
    for length in range(len(points) if is_query else 3, min(6, len(points) + 1 if is_query else len(points) - 1)):
        keys[count] = _key_without(points[:length], -1, 0)
        count += 1
    return count


@kernel
def _index_keys(forms: Forms) -> tuple[np.ndarray, np.ndarray]:
    size = len(forms.points) + 8 * len(forms.bounds) + MAX_KEYS
    keys, spellings, count = np.empty(size, np.int64), np.empty(size, np.int32), 0
    for spelling in range(len(forms.bounds)):
        added = spelling_keys(forms, spelling, False, keys[count:])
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
def gather(index: SpellingIndex, keys: np.ndarray, tried: np.ndarray) -> int:
    """List the spellings in these keys' buckets, seldom twice. Each pass fetches what the next will read.

    `tried` has room for twice `MAX_TRIED`.
    """
    recent = tried[MAX_TRIED : MAX_TRIED + _RECENT]
    for slot in range(_RECENT):
        recent[slot] = -1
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
            count += recent[spelling & _RECENT - 1] != spelling
            recent[spelling & _RECENT - 1] = spelling
    for attempt in range(count):
        prefetch_item(index.points, index.spellings[tried[attempt]].start)
    return count


@step
def rank(
    index: SpellingIndex,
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
        limit = min(_HOPELESS, spelling.log_prior - max(scores[-1], scores[0] - MARGIN))
        limit = max(limit, _NEAR_ALIAS) if spelling.is_alias else limit
        if spelling.standard == own or limit <= 0:
            continue
        meant = index.points[spelling.start : spelling.start + spelling.length]
        cost = prepared_cost(costs, written, meant, table, limit)
        if spelling.is_alias and cost < FAR:
            aliases[0][count], aliases[1][count] = cost, spelling.standard
            count += 1
        listed = BY_SPELLING  # A form that is reached twice keeps its better score.
        for place in range(BY_SPELLING):
            if entries[place] == spelling.standard:
                listed = place + 1
        if spelling.log_prior - cost > scores[listed - 1]:
            insert_ranked(scores[:listed], entries[:listed], spelling.log_prior - cost, spelling.standard)
    return count
