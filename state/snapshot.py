"""A snapshot: everything that one refresh learned about words, in parts that are decoded when first used."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from state import archive, ppmi
from state.archive import Arrays
from state.brown import Clusters
from state.counts import Counts
from state.errors import CorruptData, TmrwError
from state.keys import keys_of
from state.manifest import Version
from state.vectors import Vectors

Similarity = Literal["skipgram", "svd", "ppmi", "brown"]
SIMILARITIES = get_args(Similarity)
MIN_COUNT = 5
MAX_VOCABULARY = 200_000


class Snapshot:
    """Immutable, and safe to share between threads. A word's id is its rank by frequency."""

    def __init__(self, parts: Mapping[str, bytes], version: Version | None = None) -> None:
        self.parts = dict(parts)
        self.version = version

    @classmethod
    def of(cls, counts: Counts, clusters: Clusters, skipgram: Vectors, svd: Vectors, level: int = 1) -> "Snapshot":
        parts = {
            "counts": counts.to_arrays(),
            "clusters": {"classes": clusters.classes, "paths": archive.from_lines(clusters.paths)},
            "skipgram": skipgram.to_arrays(),
            "svd": svd.to_arrays(),
        }
        snapshot = cls({name: archive.pack(arrays, level) for name, arrays in parts.items()})
        vars(snapshot).update(counts=counts, clusters=clusters, skipgram=skipgram, svd=svd)
        return snapshot

    def part(self, name: str) -> Arrays:
        try:
            return archive.unpack(self.parts[name])
        except (CorruptData, KeyError) as error:
            raise CorruptData(f"the model's {name} part is damaged ({error}): run tmrw rollback") from error

    def verify(self) -> None:
        """Check every part's checksum now, rather than when a query first needs the part."""
        for name in self.parts:
            self.part(name)

    @cached_property
    def counts(self) -> Counts:
        return Counts.from_arrays(self.part("counts"))

    @cached_property
    def clusters(self) -> Clusters:
        arrays = self.part("clusters")
        return Clusters(arrays["classes"], archive.to_lines(arrays["paths"]))

    @cached_property
    def skipgram(self) -> Vectors:
        return Vectors.from_arrays(self.part("skipgram"))

    @cached_property
    def svd(self) -> Vectors:
        return Vectors.from_arrays(self.part("svd"))

    @cached_property
    def ppmi(self) -> csr_array:
        return ppmi.ppmi(ppmi.context_counts(self.counts))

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

    def similar(self, word: str, by: Similarity = "skipgram", limit: int = 10) -> list[tuple[str, float]]:
        """The nearest words with their cosines. By Brown, with the share of the word's path that they have too."""
        word_id = self.id_of(word)
        scores = self._similarities(word_id, by)
        scores[word_id] = -np.inf
        limit = min(limit, len(scores) - 1)
        shortlist = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
        nearest = shortlist[np.argsort(-scores[shortlist], kind="stable")[:limit]]
        return list(zip(self.counts.words[nearest].tolist(), scores[nearest].tolist(), strict=True))

    def _similarities(self, word_id: int, by: Similarity) -> np.ndarray:
        if by == "ppmi":
            norms = np.sqrt(self.ppmi.power(2).sum(axis=1)) + 1e-12
            return self.ppmi @ self.ppmi[[word_id]].toarray()[0] / norms / norms[word_id]
        if by == "brown":
            classes = self.clusters.classes
            return self.clusters.kinship[classes[word_id], classes]
        return (self.svd if by == "svd" else self.skipgram).cosines(word_id)

    def vector_entries(self) -> Iterator[tuple[str, bytes]]:
        """Each word with its skip-gram vector as little-endian float32."""
        for word, vector in zip(self.counts.words, self.skipgram[:].astype("<f4", copy=False), strict=True):
            yield word, vector.tobytes()

    def path_entries(self) -> Iterator[tuple[str, str]]:
        paths = self.clusters.paths
        yield from zip(self.counts.words, (paths[cluster] for cluster in self.clusters.classes.tolist()), strict=True)
