"""One process's copy of the online skip-gram model, and how copies stay in step."""

import numpy as np

from state.archive import Arrays
from state.errors import TmrwError
from state.jit.simd import DIMENSIONS, aligned_zeros, copy_rows
from state.text.tokenizer import Tokens
from state.word2vec import kernels, merging
from state.word2vec.huffman import HuffmanTree
from state.word2vec.merging import Curvature
from state.word2vec.threads import HotRows, Trainers
from state.word2vec.vocabulary import Census

MAX_VECTORS = 300_000
_NOISE_BITS, _SAMPLE_BITS = 20, 9
_CHUNK = 512  # Rows converted at a time, to keep temporary arrays in the cache.
_LOG_SHARE = 1.5  # The rows logged since a checkpoint may be this many times those in use.
_LARGEST = float(np.finfo(np.float16).max)


class Embeddings:
    """Holds at most `capacity` vectors."""

    def __init__(self, capacity: int = MAX_VECTORS, seed: int = 0) -> None:
        self._census = Census(capacity)
        self._trainers = Trainers(capacity)
        self._shared = aligned_zeros(capacity, 2, DIMENSIONS)  # The rows as other learners last saw them.
        self._changed = np.zeros(capacity, bool)
        self._logged_rows = 0
        self._random = np.random.default_rng(seed)
        self._tree: HuffmanTree | None = None
        self._tokens_at_survey = -np.inf

    def learn(self, tokens: Tokens, threads: int = 1, is_cbow: bool = False, is_hierarchical: bool = False) -> None:
        census = self._census
        ids = census.enrol(tokens.keys)
        self._admit(ids, tokens.keys, census.count(ids))
        if not len(census.ids):
            return
        boost = kernels.CBOW_BOOST if is_cbow else kernels.HIERARCHICAL_DAMPING if is_hierarchical else 1.0
        if abs(census.tokens - self._tokens_at_survey) > census.tokens / 20:
            self._survey(boost)
        tree = self._huffman_tree(len(ids)) if is_hierarchical else kernels.NO_TREE
        seed = int(self._random.integers(1 << 62))
        plan = kernels.plan(ids, tokens.offsets, census.words, census.tokens, self._noise, seed)
        kernels.mark(plan[0], self._changed)
        kernels.set_rates(ids, census.words, boost, self._trainers.rates)
        self._trainers.train(plan, is_cbow, tree, self._hot, threads)

    @property
    def weights(self) -> np.ndarray:
        self._trainers.finish()
        return self._trainers.weights

    def vectors(self, keys: np.ndarray) -> np.ndarray:
        """The vectors of these words, with zeros for those that have none."""
        rows = self._census.rows_of(keys)
        vectors = self.weights[rows, kernels.INPUT]
        vectors[rows < 0] = 0
        return vectors

    def frequencies(self, keys: np.ndarray) -> tuple[np.ndarray, float]:
        """How often these words have lately been used, and among how many tokens."""
        return self._census.frequencies_of(keys), self._census.tokens

    @property
    def is_checkpoint_due(self) -> bool:
        """Whether one checkpoint had better replace the log than these changes lengthen it."""
        return self._logged_rows + int(self._changed.sum()) > _LOG_SHARE * len(self._census.ids)

    def changes(self) -> Arrays:
        """The words read and the rows trained since `mark_shared`."""
        return self._export(self._census.words["unshared"], np.flatnonzero(self._changed))

    def checkpoint(self) -> Arrays:
        return self._export(self._census.words["frequency"], np.arange(len(self._census.ids)))

    def mark_shared(self, as_checkpoint: bool = False) -> None:
        rows = np.flatnonzero(self._changed).astype(np.int32)
        copy_rows(self.weights, rows, self._shared, rows)
        self._logged_rows = 0 if as_checkpoint else self._logged_rows + len(rows)
        self._changed[:], self._census.words["unshared"] = False, 0

    def absorb(self, changes: Arrays, is_checkpoint: bool = False) -> None:
        """Take in another learner's `changes` or `checkpoint`, keeping this one's own progress."""
        self._trainers.finish()
        census, keys = self._census, changes["keys"]
        counted, ids = np.split(census.enrol(np.append(changes["counted"], keys)), [len(changes["counted"])])
        before = census.words["frequency"][ids]
        if is_checkpoint:
            census.forget_shared()
        census.add(counted, changes["frequency"])
        self._admit(ids, keys, np.flatnonzero(census.words["row"][ids] < 0))
        self._logged_rows = 0 if is_checkpoint else self._logged_rows + len(keys)
        self._tokens_at_survey = -np.inf
        held = np.flatnonzero(census.words["row"][ids] >= 0)
        if not len(held):
            return
        words = census.words[ids[held]]
        rows, frequency, mine = (np.ascontiguousarray(words[name]) for name in ("row", "frequency", "unshared"))
        # A checkpoint's counts may have faded more than these, and then the others' uses can only be guessed.
        theirs = np.where(frequency < before[held], mine, frequency - before[held]).astype(np.float32)
        my_efforts, their_efforts = (merging.efforts(uses, frequency, census.tokens) for uses in (mine, theirs))
        sample = kernels.noise_table(frequency, _SAMPLE_BITS)
        curvature = Curvature.of(changes["weights"][held[sample]].astype(np.float32))
        for start in range(0, len(held), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            block, own = changes["weights"][held[chunk]].astype(np.float32), rows[chunk]
            merging.merge(
                self.weights, own, self._shared[own], block, my_efforts[chunk], their_efforts[chunk], curvature
            )
            copy_rows(block, np.arange(len(own), dtype=np.int32), self._shared, own)

    def _export(self, frequency: np.ndarray, rows: np.ndarray) -> Arrays:
        weights = np.empty((len(rows), 2, DIMENSIONS), np.float16)
        for start in range(0, len(rows), _CHUNK):
            block = self.weights[rows[start : start + _CHUNK]]
            if not -_LARGEST < block.min() <= block.max() < _LARGEST:
                raise TmrwError("the vectors are not finite, so they were not saved: start again from the last commit")
            weights[start : start + _CHUNK] = block
        keys, counted = self._census.index.keys(), np.flatnonzero(frequency)
        counts = {"counted": keys[counted], "frequency": frequency[counted].astype(np.float32)}
        return {"keys": keys[self._census.ids[rows]], "weights": weights, **counts}

    def _admit(self, ids: np.ndarray, keys: np.ndarray, places: np.ndarray) -> None:
        rows, chosen = self._census.admit(ids[places])
        kernels.initialize(self._trainers.weights, rows, keys[places[chosen]])
        copy_rows(self._trainers.weights, rows, self._shared, rows)

    def _survey(self, boost: float) -> None:
        """Make anew all that depends on every word's count. It is done when the counts have moved by a twentieth."""
        census = self._census
        frequency = census.words["frequency"][census.ids]
        self._tokens_at_survey = census.tokens
        kernels.set_rates(census.ids, census.words, boost, self._trainers.rates)
        self._noise = kernels.noise_table(frequency, min(_NOISE_BITS, 4 + len(frequency).bit_length()))
        weights = self._trainers.weights
        curvature = Curvature.of(weights[self._noise[: 1 << _SAMPLE_BITS]])
        self._hot = HotRows.of(frequency, census.tokens, len(weights), curvature)

    def _huffman_tree(self, tokens: int) -> kernels.Tree:
        self._tree = tree = self._tree or HuffmanTree(len(self._shared))
        tree.update(self._census.words["frequency"][self._census.ids], tokens)
        return tree.nodes, tree.paths, tree.depths
