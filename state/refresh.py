"""A refresh: from what learners have committed to a new snapshot. It keeps no state of its own."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate

import numpy as np

from state import brown
from state.arrivals import Arrivals
from state.counting import counts, ppmi
from state.counting.counts import Counts
from state.errors import MissingBlob
from state.model import Model
from state.settings import Settings
from state.snapshot import MAX_VOCABULARY, MIN_COUNT, Snapshot
from state.spaces import svd
from state.spaces.lsa import Bags
from state.spaces.vectors import Vectors
from state.storage.manifest import Manifest, Slice

_TINY_VOCABULARY = 20  # With fewer common words than this, the rare ones are kept too.
_CELLS_PER_PHRASE_CELL = 5  # Phrases may have a fifth as many cells again, shared equally among the buckets.
_FEW_POSTS = 0.001  # As a share of all.
_STEP = 0.5  # A word has moved when the log of its uses crosses a multiple of this.


class Stopwatch:
    """Times the stages of a refresh. `before_stage` may raise, to abandon it."""

    def __init__(self, before_stage: Callable[[str], None] = lambda stage: None) -> None:
        self.seconds: dict[str, float] = {}
        self._before_stage = before_stage

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        self._before_stage(stage)
        started = time.perf_counter()
        yield
        self.seconds[stage] = round(time.perf_counter() - started, 3)


def compact(model: Model, manifest: Manifest) -> Counts:
    """Join each bucket's slices, so that the store stays bounded. Returns the vocabulary's counts, prior included."""
    window = counts.total(_buckets(model, manifest))
    is_tiny = np.count_nonzero(window.frequency >= MIN_COUNT) < _TINY_VOCABULARY
    return window.most_frequent(MAX_VOCABULARY, 0 if is_tiny else MIN_COUNT)


def _buckets(model: Model, manifest: Manifest) -> Iterator[Counts]:
    if manifest.prior:
        yield model.read_counts(manifest.prior)
    buckets: defaultdict[int, list[Slice]] = defaultdict(list)
    for part in manifest.slices:
        buckets[part.start].append(part)
    max_cells = manifest.settings.max_cells
    cell_limit = _max_min_share([sum(part.cells for part in parts) for parts in buckets.values()], max_cells)
    word_limit = _max_min_share(
        [sum(part.words for part in parts) for parts in buckets.values()], manifest.settings.max_words
    )
    phrase_limit = max_cells // _CELLS_PER_PHRASE_CELL // max(len(buckets), 1)
    for start, parts in sorted(buckets.items()):
        try:
            bucket = _joined(model, parts, word_limit, cell_limit, phrase_limit, max_cells // 3)
        except MissingBlob:
            # In a fast stream the oldest bucket always expires meanwhile, so starting again would never end.
            if start <= model.manifest().horizon() < max(buckets):
                continue
            raise
        phrases = bucket.phrases.within(phrase_limit)
        has_shrunk = len(bucket.keys) < parts[0].words or bucket.cells < parts[0].cells or phrases is not bucket.phrases
        bucket = replace(bucket, phrases=phrases)
        if len(parts) > 1 or has_shrunk:
            _replace(model, parts, bucket)
        yield bucket


def _max_min_share(sizes: list[int], budget: int) -> int:
    """The highest limit on one size that keeps their sum within the budget."""
    for smaller, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - smaller)
        if size > share:
            return share
        budget -= size
    return max(sizes, default=0)


def _joined(model: Model, parts: list[Slice], words: int, cells: int, phrase_cells: int, cells_at_once: int) -> Counts:
    """Pruned as it grows, or a long backlog would take several times the memory of the cap."""
    groups: defaultdict[int, list[Slice]] = defaultdict(list)
    for part, so_far in zip(parts, accumulate(part.cells for part in parts), strict=True):
        groups[so_far // cells_at_once].append(part)
    sums = (counts.total(model.read_counts(part.blob) for part in group) for group in groups.values())
    bucket = next(sums)
    for _ in range(len(groups) - 1):
        bucket = _pruned(replace(bucket, phrases=bucket.phrases.within(phrase_cells)), words, cells)
        bucket += next(sums)
    return _pruned(bucket, words, cells)


def _pruned(bucket: Counts, words: int, cells: int) -> Counts:
    if len(bucket.keys) > words:
        bucket = bucket.select(np.sort(np.argsort(-bucket.frequency, kind="stable")[:words]))
    if bucket.cells > cells:
        values = np.concatenate([bucket.near.data, bucket.far.data], dtype=np.float32)
        values.partition(-cells - 1)
        bucket = bucket.without_pairs_below(int(values[-cells - 1]) + 1)
    return bucket


def _replace(model: Model, parts: list[Slice], bucket: Counts) -> None:
    with model.change() as change:
        blob = change.stage("slice", bucket.to_arrays())
        joined = Slice(parts[0].start, sum(part.posts for part in parts), len(bucket.keys), bucket.cells, blob)

        def join(latest: Manifest) -> None:
            if all(part in latest.slices for part in parts):  # Otherwise they have expired meanwhile.
                latest.slices = [*(part for part in latest.slices if part not in parts), joined]

        change.apply(join)


def analyse(
    vocabulary: Counts, settings: Settings, previous: Snapshot | None, new_posts: int, timed: Stopwatch
) -> tuple[brown.Clusters, Vectors]:
    """Brown clusters and the SVD, both started from the previous snapshot."""
    with timed("brown"):
        if previous:
            clusters = brown.follow(vocabulary, settings.clusters, previous.counts, previous.clusters, new_posts)
        else:
            clusters = brown.cluster(vocabulary.near, settings.clusters)
    with timed("svd"):
        start = _earlier_vectors(previous, "svd", vocabulary)
        decomposition = svd.decompose(ppmi.ppmi(vocabulary, settings.weighting), start)
    return clusters, Vectors.of(decomposition.vectors)


def is_little_changed(vocabulary: Counts, arrivals: Arrivals, previous: Snapshot, new_posts: int) -> bool:
    """Whether the new posts are few, and no word has come or gone, and none that the window often uses has moved.

    Uses are compared on a fixed scale, so that many small changes add up as one large one does.
    """
    ids = previous.counts.index.find(vocabulary.keys)
    if not 0 < new_posts <= _FEW_POSTS * vocabulary.posts or len(ids) != len(previous.counts.keys) or ids.min() < 0:
        return False
    used = vocabulary.index.find(arrivals.keys[arrivals.uses >= MIN_COUNT])
    now, then = (np.log(uses) // _STEP for uses in (vocabulary.frequency[used], previous.counts.frequency[ids[used]]))
    return bool((now == then).all())


def carried_over(vocabulary: Counts, previous: Snapshot, new_posts: int) -> tuple[brown.Clusters, Vectors]:
    """The previous clusters and SVD, for the same words in a new order."""
    ids = previous.counts.index.find(vocabulary.keys)
    clusters, vectors = previous.clusters, previous.svd
    age = clusters.age + new_posts / vocabulary.posts
    return brown.Clusters(clusters.classes[ids], clusters.paths, age), Vectors(vectors.codes[ids], vectors.scales[ids])


def empty_snapshot() -> Snapshot:
    """Of no posts."""
    nothing = counts.total([])
    clusters, vectors = analyse(nothing, Settings(), None, 0, Stopwatch())
    return Snapshot.of(nothing, clusters, vectors, vectors)


def latest_posts(model: Model, manifest: Manifest) -> Bags:
    """Their stored bags are joined into one, without those that have expired."""
    bags = Bags.joined([Bags.from_arrays(model.read(blob)) for blob in manifest.bags], manifest.horizon())
    with model.change() as change:
        blob = change.stage("bags", bags.to_arrays())

        def join(latest: Manifest) -> None:
            if latest.settings.lsa and latest.bags[: len(manifest.bags)] == manifest.bags:
                latest.bags = [blob, *latest.bags[len(manifest.bags) :]]

        change.apply(join)
    return bags


def lsa_vectors(bags: Bags, vocabulary: Counts, previous: Snapshot | None) -> Vectors:
    return Vectors.of(bags.vectors(vocabulary, _earlier_vectors(previous, "lsa", vocabulary)))


def _earlier_vectors(previous: Snapshot | None, part: str, vocabulary: Counts) -> np.ndarray | None:
    if previous is None or part not in previous.parts:
        return None
    rows = previous.counts.index.find(vocabulary.keys)
    vectors = previous.vectors(part)[rows]
    vectors[rows < 0] = 0
    return vectors
