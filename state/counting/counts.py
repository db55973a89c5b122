"""Exact counts of words, and of pairs of words by position."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from state import archive
from state.archive import Arrays
from state.counting.phrase_sampler import PhraseSampler, PhraseTally
from state.counting.phrases import Phrases
from state.counting.table import merged_keys, narrowest, spread_starts
from state.jit.kernel import kernel
from state.jit.simd import LOOK_AHEAD, prefetch_item
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import CASE_MASK, EDGE, OPENS_SENTENCE, TITLE, UPPER, Tokens

# Columns of `Counts.usage`. TITLED counts only the uses that do not open a sentence.
TOTAL, OPENING, TITLED, SHOUTED = range(4)


@dataclass(frozen=True)
class Counts:
    """`near[a, b]` counts b directly after a, and `far[a, b]` with one word between.

    Their transposes are positions -1 and -2. Rows are sorted.
    """

    keys: np.ndarray
    words: np.ndarray  # of str
    usage: np.ndarray  # (words, 4)
    near: csr_array
    far: csr_array
    phrases: Phrases = field(default_factory=Phrases.none)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    @cached_property
    def frequency(self) -> np.ndarray:
        return np.ascontiguousarray(self.usage[:, TOTAL])

    @property
    def posts(self) -> int:
        return int(self.frequency[self.keys == keys_of([EDGE])].sum())

    @property
    def cells(self) -> int:
        return self.near.nnz + self.far.nnz

    def select(self, ids: np.ndarray) -> Counts:
        """These words alone, in this order."""
        # Each change of layout sorts in linear time.
        near, far = (table[ids].tocsc()[:, ids].tocsr() for table in (self.near, self.far))
        keys = self.keys[ids]
        return Counts(keys, self.words[ids], self.usage[ids], near, far, self.phrases.made_of(keys))

    def most_frequent(self, limit: int, min_count: int) -> Counts:
        """The commonest words, commonest first."""
        ids = np.flatnonzero(self.frequency >= min_count)
        return self.select(ids[np.argsort(-self.frequency[ids], kind="stable")[:limit]])

    def by_key(self) -> Counts:
        return self.select(np.argsort(self.keys))

    def without_pairs_below(self, count: int) -> Counts:
        return replace(self, near=_at_least(self.near, count), far=_at_least(self.far, count))

    def __add__(self, other: Counts) -> Counts:
        """Both must be sorted by key, as the sum is, so that adding is a merge in linear time."""
        keys, mine, theirs = merged_keys(self.keys, other.keys)
        words, usage = np.empty(len(keys), object), np.zeros((len(keys), 4), np.int64)
        words[mine], words[theirs] = self.words, other.words
        usage[mine] = self.usage
        usage[theirs] += other.usage
        near = _spread(self.near, mine, len(keys)) + _spread(other.near, theirs, len(keys))
        far = _spread(self.far, mine, len(keys)) + _spread(other.far, theirs, len(keys))
        return Counts(keys, words, usage, near, far, self.phrases + other.phrases)

    def to_arrays(self) -> Arrays:
        return {
            "words": archive.from_lines(self.words.tolist()),
            "usage": self.usage,
            **archive.nest("near", archive.from_table(self.near)),
            **archive.nest("far", archive.from_table(self.far)),
            **archive.nest("phrases", self.phrases.to_arrays() if len(self.phrases.keys) else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, is_final: bool = False) -> Counts:
        """With `is_final`, nothing may be added to the result, so its counts can be held in 32 bits."""
        words, kind = archive.to_lines(arrays["words"]), narrowest(arrays["usage"]) if is_final else np.int64
        near, far = (archive.to_table(archive.section(name, arrays), kind) for name in ("near", "far"))
        phrases = Phrases.from_arrays(archive.section("phrases", arrays))
        return cls(keys_of(words), np.array(words, object), arrays["usage"], near, far, phrases)


def total(parts: Iterable[Counts]) -> Counts:
    """Add up parts of like size first, so that no cell is merged more than log(parts) times."""
    stack: list[Counts] = []
    for part in parts:
        while stack and stack[-1].cells <= 1.5 * part.cells:
            part = stack.pop() + part
        stack.append(part)
    while len(stack) > 1:
        stack.append(stack.pop() + stack.pop())
    return stack[0] if stack else Tally().counts()


def _at_least(table: csr_array, count: int) -> csr_array:
    cells = np.flatnonzero(table.data >= count)
    starts = cells.searchsorted(table.indptr).astype(np.int32)
    return csr_array((table.data[cells], table.indices[cells], starts), shape=table.shape)


def _spread(table: csr_array, ids: np.ndarray, size: int) -> csr_array:
    return csr_array((table.data, ids[table.indices], spread_starts(table, ids, size)), shape=(size, size))


class Tally:
    """Collects posts as one run of word ids, with id 0 at their edges, and counts them when asked."""

    def __init__(self, sampler: PhraseSampler | None = None) -> None:
        """Phrases are counted only if there is a sampler."""
        self.posts = 0
        self._sampler, self._phrases = sampler, PhraseTally()
        self._index = KeyIndex(keys_of([EDGE]))
        self._words = [EDGE]
        self._runs = [np.zeros(1, np.int32)]
        self._usage = np.zeros((1024, 4), np.int64)

    def add(self, tokens: Tokens) -> None:
        ids = self._index.add(tokens.keys)
        if self._index.size > len(self._usage):
            self._usage = np.pad(self._usage, ((0, self._index.size), (0, 0)))
        run, first_uses = _record(ids, tokens.offsets, tokens.cases, self._usage, len(self._words))
        self._words += tokens.spell(first_uses)
        self._runs.append(run)
        if self._sampler:
            self._phrases.add(tokens, self._sampler.sample(tokens))
        self.posts += len(tokens.offsets) - 1

    def counts(self) -> Counts:
        """What has been added, in order of key."""
        keys = self._index.keys()
        order = np.argsort(keys)
        ranks = np.empty(len(keys), np.int32)
        ranks[order] = np.arange(len(keys))
        run, shape = ranks[np.concatenate(self._runs)], (len(keys), len(keys))
        near, far = (csr_array(_count_pairs(run, gap, ranks[0], len(keys)), shape=shape) for gap in (1, 2))
        words = np.array(self._words, object)[order]
        return Counts(keys[order], words, self._usage[order], near, far, self._phrases.counts())


@kernel
def _record(
    ids: np.ndarray, offsets: np.ndarray, cases: np.ndarray, usage: np.ndarray, known: int
) -> tuple[np.ndarray, np.ndarray]:
    """Update `usage`. Returns the ids with an edge after each post, and where each new word is first used."""
    run, first_uses = np.empty(len(ids) + len(offsets), np.int32), np.empty(len(ids), np.int64)
    size = new = 0
    for post in range(len(offsets) - 1):
        for token in range(offsets[post], offsets[post + 1]):
            prefetch_item(usage, 4 * ids[min(token + LOOK_AHEAD, len(ids) - 1)])
            word = run[size] = ids[token]
            size += 1
            usage[word, TOTAL] += 1
            usage[word, OPENING] += cases[token] >= OPENS_SENTENCE
            usage[word, TITLED] += cases[token] == TITLE
            usage[word, SHOUTED] += cases[token] & CASE_MASK == UPPER
            if word == known + new:
                first_uses[new] = token
                new += 1
        if offsets[post + 1] > offsets[post]:
            run[size] = 0
            size += 1
            usage[0, TOTAL] += 1
    return run[:size], first_uses[:new]


@kernel
def _count_pairs(run: np.ndarray, gap: int, edge: int, words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count the pairs `gap` apart, as CSR arrays. It is a radix sort, on the right word and then on the left."""
    left_starts, right_ends = np.zeros(words + 1, np.int32), np.zeros(words + 1, np.int32)
    for i in range(len(run) - gap):
        if gap == 1 or run[i + 1] != edge:
            left_starts[run[i] + 1] += 1
            right_ends[run[i + gap] + 1] += 1
    for word in range(words):
        left_starts[word + 1] += left_starts[word]
        right_ends[word + 1] += right_ends[word]
    lefts = np.empty(left_starts[words], np.int32)
    for i in range(len(run) - gap):
        if gap == 1 or run[i + 1] != edge:
            lefts[right_ends[run[i + gap]]] = run[i]
            right_ends[run[i + gap]] += 1
    columns, left_ends, pair = np.empty(len(lefts), np.int32), left_starts, 0
    for right in range(words):
        while pair < right_ends[right]:
            columns[left_ends[lefts[pair]]] = right
            left_ends[lefts[pair]] += 1
            pair += 1
    counts, starts = np.empty(len(lefts), np.int64), np.zeros(words + 1, np.int32)
    pair = cells = 0
    for left in range(words):
        while pair < left_ends[left]:
            if cells == starts[left] or columns[cells - 1] != columns[pair]:
                columns[cells], counts[cells] = columns[pair], 0
                cells += 1
            counts[cells - 1] += 1
            pair += 1
        starts[left + 1] = cells
    return counts[:cells], columns[:cells], starts
