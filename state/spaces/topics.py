"""LDA topics of the window's latest posts: how a refresh finds them, and how a snapshot keeps and lists them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import chain
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct
from scipy.sparse import csr_array

from state.archive import Arrays
from state.counting.counts import Counts
from state.settings import Settings
from state.spaces import lda
from state.spaces.lsa import Bags
from state.spaces.stop_words import stop_words
from state.spaces.vectors import Vectors
from state.text.keys import KeyIndex, keys_of
from state.window import BUCKETS

MIN_POSTS = 5  # That a word must be in, to be in a topic.


class TopicWord(Struct):
    word: str
    probability: Annotated[float, Meta(description="Its share of the topic's words.")]


class Topic(Struct):
    number: Annotated[int, Meta(description="It stays the same from one version to the next.")]
    share: Annotated[float, Meta(description="Of all the words that are in topics.")]
    shares: Annotated[list[float], Meta(description="In each period.")]
    words: list[TopicWord]


class TopicList(Struct):
    unit: Annotated[str, Meta(description='Of `starts`: "posts" for an ordinal, or "seconds" since 1970.')]
    starts: Annotated[list[int], Meta(description="Of each period, the oldest first.")]
    posts: Annotated[list[int], Meta(description="In each period.")]
    topics: Annotated[list[Topic], Meta(description="The largest first.")]


class Trend(Struct):
    """Each topic's tokens in each period."""

    unit: str
    starts: list[int]
    posts: list[int]
    tokens: list[list[int]]  # (topics, periods)

    def to_arrays(self) -> Arrays:
        return {"trend": np.frombuffer(msgspec.json.encode(self), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Trend:
        return msgspec.json.decode(arrays["trend"].tobytes(), type=cls)


@dataclass(frozen=True)
class Cells:
    """The filled cells of a table of tokens, words by topics. A variant has a copy of its standard word's."""

    keys: np.ndarray
    topics: np.ndarray
    tokens: np.ndarray  # float32
    is_copy: np.ndarray

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True)
class Topics:
    cells: Cells
    trend: Trend

    @property
    def count(self) -> int:
        return len(self.trend.tokens)

    def table(self, index: KeyIndex, with_copies: bool = False) -> csr_array:
        """Tokens, with a row for each word of the index and a column for each topic."""
        cells, rows = self.cells, index.find(self.cells.keys)
        kept = (rows >= 0) & (with_copies | ~cells.is_copy)
        return csr_array((cells.tokens[kept], (rows[kept], cells.topics[kept])), shape=(index.size, self.count))

    def variants(self, vocabulary: Counts) -> np.ndarray:
        """The ids of the words that were counted as others."""
        return np.flatnonzero(np.isin(vocabulary.keys, self.cells.keys[self.cells.is_copy]))

    def vectors(self, vocabulary: Counts) -> Vectors:
        """The cosine of two is the Bhattacharyya coefficient of the words' distributions over the topics."""
        return Vectors.of(self.table(vocabulary.index, with_copies=True).sqrt().toarray())

    def listed(self, vocabulary: Counts, words: int) -> TopicList:
        """Topics that hold no word are left out."""
        by_topic, tokens = self.table(vocabulary.index).T.tocsr(), np.array(self.trend.tokens)
        shares, totals = tokens / np.maximum(1, tokens.sum(axis=0)), tokens.sum(axis=1)
        topics = []
        for number in np.argsort(-totals, kind="stable").tolist():
            cells = slice(*by_topic.indptr[number : number + 2])
            uses, ids = by_topic.data[cells], by_topic.indices[cells]
            top = np.argsort(-uses, kind="stable")[:words]
            probabilities = (uses[top] / uses.sum()).astype(float).round(5).tolist()
            if found := list(map(TopicWord, vocabulary.words[ids[top]], probabilities, strict=True)):
                share = round(float(totals[number] / totals.sum()), 5)
                topics.append(Topic(number, share, shares[number].round(5).tolist(), found))
        return TopicList(self.trend.unit, self.trend.starts, self.trend.posts, topics)


def find_topics(
    bags: Bags,
    vocabulary: Counts,
    standards: Mapping[str, str],
    settings: Settings,
    earlier: Topics | None,
    new_posts: int,
    posts_so_far: int,
) -> Topics:
    """`standards` gives the standard form, of one word or several, that each variant is counted as."""
    count, unit = settings.lda_topics, settings.window.unit
    rewrites = _rewrites(standards, vocabulary)
    posts = _posts_by_words(bags, vocabulary, rewrites)
    is_kept = np.bincount(posts.indices, minlength=posts.shape[1]) >= MIN_POSTS
    is_kept[stop_words(posts)] = False
    posts, keys = posts[:, is_kept], vocabulary.keys[is_kept]
    start = earlier.table(KeyIndex(keys)) if earlier and earlier.count == count else None
    if start is not None and start.nnz:
        fitted = lda.follow(posts, start.toarray(), new_posts, seed=posts_so_far)
    else:
        fitted = lda.fit(posts, count)

    copied = {variant: words[0] for variant, words in rewrites.items() if len(words) == 1 and is_kept[words[0]]}
    rows = np.append(np.arange(len(keys)), (is_kept.cumsum() - 1)[list(copied.values())])
    table = csr_array(fitted.counts)[rows].tocoo()
    row_keys = np.append(keys, np.fromiter(copied, np.int64))
    cells = Cells(row_keys[table.row], table.col.astype(np.int16), table.data, table.row >= len(keys))

    starts, periods, sizes = np.unique(
        _period_starts(bags, posts_so_far, unit), return_inverse=True, return_counts=True
    )
    places = fitted.topics.astype(np.int64) * len(starts) + np.repeat(periods, np.diff(posts.indptr))
    tokens = np.bincount(places, minlength=count * len(starts)).reshape(count, len(starts))
    return Topics(cells, Trend(unit, starts.tolist(), sizes.tolist(), tokens.tolist()))


def _rewrites(standards: Mapping[str, str], vocabulary: Counts) -> dict[int, list[int]]:
    """Each variant's key, with the ids of its standard words. It stays itself if the vocabulary lacks one of them."""
    forms = [form.split() for form in standards.values()]
    ids = iter(vocabulary.index.find(keys_of(list(chain.from_iterable(forms)))).tolist())
    found = {key: [next(ids) for _ in form] for key, form in zip(keys_of(list(standards)).tolist(), forms, strict=True)}
    # A form may differ from its variant in letter case alone.
    return {key: ids for key, ids in found.items() if ids and min(ids) >= 0 and vocabulary.keys[ids].tolist() != [key]}


def _posts_by_words(bags: Bags, vocabulary: Counts, rewrites: dict[int, list[int]]) -> csr_array:
    """A one where a post has a word. Repeats are not counted, or a chant would make a topic."""
    size, variants = len(vocabulary.keys), KeyIndex(np.fromiter(rewrites, np.int64)).find(bags.keys)
    spellings = np.where(variants >= 0, size + variants, vocabulary.index.find(bags.keys))
    known = spellings >= 0
    written = _ones(bags.posts[known], spellings[known], (len(bags.lengths), size + len(rewrites)))
    rows = np.repeat(np.arange(size + len(rewrites)), np.array([1] * size + list(map(len, rewrites.values())), int))
    columns = np.fromiter(chain(range(size), *rewrites.values()), np.int64)
    return (written @ _ones(rows, columns, (size + len(rewrites), size))).sign()


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _period_starts(bags: Bags, posts_so_far: int, unit: str) -> np.ndarray:
    """For each post. A window of posts may be far from full, so what it holds is cut into ten, not read by bucket."""
    if unit == "seconds":
        return bags.starts
    held = len(bags.lengths)
    periods = np.arange(held) * BUCKETS // max(1, held)
    return posts_so_far - held + periods.searchsorted(periods)
