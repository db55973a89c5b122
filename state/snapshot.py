"""A snapshot: everything that one refresh learned about words, in parts that are decoded when first used."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from state import archive
from state.archive import Arrays
from state.brown import Clusters
from state.counting import ppmi
from state.counting.counts import Counts
from state.counting.phrases import Phrases
from state.errors import CorruptData, TmrwError
from state.settings import Weighting
from state.spaces.topics import Cells, TopicList, Topics, Trend
from state.spaces.vectors import Vectors
from state.storage.manifest import Version
from state.text.keys import keys_of

DENSE = ("skipgram", "svd", "lsa", "lda")
SIMILARITIES = (*DENSE, "ppmi", "brown")
MIN_COUNT = 5
MAX_VOCABULARY = 200_000


class Snapshot:
    """Immutable, and safe to share between threads. A word's id is its rank by frequency."""

    def __init__(self, parts: Mapping[str, bytes], version: Version | None = None) -> None:
        self.parts = dict(parts)
        self.version = version

    @classmethod
    def of(cls, counts: Counts, clusters: Clusters, skipgram: Vectors, svd: Vectors, level: int = 1) -> Snapshot:
        """The counts' phrases are left out. A refresh stores them as a part of their own, which queries never read."""
        counts = replace(counts, phrases=Phrases.none())
        parts = {
            "counts": counts.to_arrays(),
            "clusters": clusters.to_arrays(),
            "skipgram": skipgram.to_arrays(),
            "svd": svd.to_arrays(),
        }
        snapshot = cls({name: archive.pack(arrays, level) for name, arrays in parts.items()})
        vars(snapshot).update(counts=counts, clusters=clusters, skipgram=skipgram, svd=svd)
        return snapshot

    def part(self, name: str) -> Arrays:
        return self._read(name, archive.unpack)

    def verify(self) -> None:
        """Check every part's checksum now, rather than when a query first needs the part."""
        for name in self.parts:
            self._read(name, archive.verify)

    def _read[Result](self, name: str, read: Callable[[bytes], Result]) -> Result:
        try:
            return read(self.parts[name])
        except (CorruptData, KeyError) as error:
            raise CorruptData(f"the model's {name} part is damaged ({error}): run tmrw rollback") from error

    @cached_property
    def counts(self) -> Counts:
        return Counts.from_arrays(self.part("counts"), is_final=True)

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases.from_arrays(self.part("phrases") if "phrases" in self.parts else {})

    def add_phrases(self, phrases: Phrases) -> None:
        self.parts["phrases"] = archive.pack(phrases.to_arrays())
        vars(self)["phrases"] = phrases

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.from_arrays(self.part("clusters"))

    @cached_property
    def skipgram(self) -> Vectors:
        return Vectors.from_arrays(self.part("skipgram"))

    @cached_property
    def svd(self) -> Vectors:
        return Vectors.from_arrays(self.part("svd"))

    @cached_property
    def lsa(self) -> Vectors:
        if "lsa" not in self.parts:
            raise TmrwError("this model has no LSA vectors: learn posts with --lsa")
        return Vectors.from_arrays(self.part("lsa"))

    @cached_property
    def topic_model(self) -> Topics:
        if "lda" not in self.parts:
            raise TmrwError("this model has no topics: learn posts with --lsa, which keeps the words that they need")
        return Topics(Cells(**self.part("lda")), Trend.from_arrays(self.part("trend")))

    def add_topics(self, topics: Topics) -> None:
        self.parts["lda"] = archive.pack(topics.cells.to_arrays())
        self.parts["trend"] = archive.pack(topics.trend.to_arrays())

    def topics(self, words: int = 10) -> TopicList:
        """The LDA topics, largest first, each with this many of its likeliest words."""
        return self.topic_model.listed(self.counts, words)

    @cached_property
    def lda(self) -> Vectors:
        return self.topic_model.vectors(self.counts)

    @cached_property
    def ppmi(self) -> csr_array:
        return ppmi.ppmi(self.counts, self.version.settings.weighting if self.version else Weighting())

    @cached_property
    def _ppmi_by_context(self) -> csr_array:
        return self.ppmi.T.tocsr()

    @cached_property
    def _ppmi_inverse_norms(self) -> np.ndarray:
        return 1 / (np.sqrt(self.ppmi.power(2).sum(axis=1)) + 1e-12)

    def vectors(self, by: str) -> Vectors:
        if by not in DENSE:
            raise ValueError(f"there are no dense vectors by {by!r}: use {', '.join(DENSE)}")
        return getattr(self, by)

    def find(self, word: str) -> int | None:
        found = int(self.counts.index.find(keys_of([word]))[0])
        return found if found >= 0 else None

    def id_of(self, word: str) -> int:
        found = self.find(word)
        if found is None:
            raise TmrwError(f"the model has not seen {word!r} often enough: learn posts that use it {MIN_COUNT} times")
        return found

    def path(self, word_id: int) -> str:
        return self.clusters.paths[self.clusters.classes[word_id]]

    def similar(self, word: str, by: str = "skipgram", limit: int = 10) -> list[tuple[str, float]]:
        """The nearest words with their cosines. By Brown, a score is the share of the path that is in common."""
        word_id = self.id_of(word)
        if by == "lda":  # A variant would only repeat its standard word, and a stop word is in no topic.
            left_out = [word_id, *self.topic_model.variants(self.counts).tolist()]
            return [found for found in self._best(self.lda.cosines(word_id), left_out, limit) if found[1] > 0]
        return self._best(self.similarities(word_id, by), [word_id], limit)

    def similarity(self, a: str, b: str, by: str = "skipgram") -> float:
        left, right = np.array([[self.id_of(a)], [self.id_of(b)]], np.int32)
        return float(self.pair_similarities(left, right, by)[0])

    def analogy(self, a: str, b: str, c: str, by: str = "skipgram", limit: int = 10) -> list[tuple[str, float]]:
        """a is to b as c is to these (3CosAdd)."""
        ids = [self.id_of(word) for word in (a, b, c)]
        like_a, like_b, like_c = (self.similarities(word_id, by) for word_id in ids)
        return self._best(like_b - like_a + like_c, ids, limit)

    def contexts(self, word: str, limit: int = 10) -> list[tuple[str, int, float]]:
        """The strongest cells of a word's PPMI vector: a word, its position, and the PPMI."""
        row = self.ppmi[[self.id_of(word)]]
        cells = np.argsort(-row.data, kind="stable")[:limit]
        places, others = np.divmod(row.indices[cells], row.shape[1] // len(ppmi.POSITIONS))
        return [
            (self.counts.words[other], ppmi.POSITIONS[place], float(value))
            for other, place, value in zip(others, places, row.data[cells], strict=True)
        ]

    def similarities(self, word_id: int, by: str) -> np.ndarray:
        """The similarity of every word to this one."""
        if by == "ppmi":
            scales, row = self._ppmi_inverse_norms, self.ppmi[[word_id]]
            return row.data @ self._ppmi_by_context[row.indices] * scales * scales[word_id]
        if by == "brown":
            return self.clusters.kinship[self.clusters.classes[word_id], self.clusters.classes]
        return self.vectors(by).cosines(word_id)

    def pair_similarities(self, left: np.ndarray, right: np.ndarray, by: str) -> np.ndarray:
        if by == "ppmi":
            scales = self._ppmi_inverse_norms
            return (self.ppmi[left] * self.ppmi[right]).sum(axis=1) * scales[left] * scales[right]
        if by == "brown":
            return self.clusters.kinship[self.clusters.classes[left], self.clusters.classes[right]]
        return self.vectors(by).pair_cosines(left, right)

    def _best(self, scores: np.ndarray, left_out: list[int], limit: int) -> list[tuple[str, float]]:
        scores[left_out] = -np.inf
        limit = min(limit, len(scores) - len(set(left_out)))
        shortlist = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
        nearest = shortlist[np.argsort(-scores[shortlist], kind="stable")[:limit]]
        return list(zip(self.counts.words[nearest].tolist(), scores[nearest].tolist(), strict=True))

    def vector_entries(self) -> Iterator[tuple[str, bytes]]:
        """Each word with its skip-gram vector as little-endian float32."""
        for word, vector in zip(self.counts.words, self.skipgram[:].astype("<f4", copy=False), strict=True):
            yield word, vector.tobytes()

    def path_entries(self) -> Iterator[tuple[str, str]]:
        paths = self.clusters.paths
        yield from zip(self.counts.words, (paths[cluster] for cluster in self.clusters.classes.tolist()), strict=True)
