"""One process's replica of the online word2vec model (Mikolov et al. 2013), and its exchange of updates with others."""

import numpy as np

from state.archive import Arrays
from state.errors import TmrwError
from state.jit.simd import DIMENSIONS, aligned_zeros, copy_rows
from state.text.tokenizer import Tokens
from state.word2vec import kernels, merging
from state.word2vec.huffman import HuffmanTree
from state.word2vec.merging import Curvature
from state.word2vec.threads import HotRows, Trainers
from state.word2vec.vocabulary import Vocabulary

MAX_VECTORS = 300_000
_NOISE_BITS, _SAMPLE_BITS = 20, 9
_CHUNK = 512  # Rows converted at a time, to keep temporary arrays in the cache.
_LOG_SHARE = 1.5  # The rows logged since a checkpoint may be this many times those in use.
_LARGEST = float(np.finfo(np.float16).max)


class Embeddings:
    """Holds at most `capacity` vectors."""

    def __init__(self, capacity: int = MAX_VECTORS, seed: int = 0) -> None:
        self._vocabulary = Vocabulary(capacity)
        self._trainers = Trainers(capacity)
        self._shared = aligned_zeros(capacity, 2, DIMENSIONS)  # The rows as other learners last saw them.
        self._changed = np.zeros(capacity, bool)
        self._logged_rows = 0
        self._random = np.random.default_rng(seed)
        self._tree: HuffmanTree | None = None
        self._tokens_at_rebuild = -np.inf

    def learn(self, tokens: Tokens, threads: int = 1, is_cbow: bool = False, is_hierarchical: bool = False) -> None:
        vocabulary = self._vocabulary
        ids = vocabulary.ids_of(tokens.keys)
        self._add_rows(ids, tokens.keys, vocabulary.count(ids))
        if not len(vocabulary.ids):
            return
        boost = kernels.CBOW_BOOST if is_cbow else kernels.HIERARCHICAL_DAMPING if is_hierarchical else 1.0
        if abs(vocabulary.tokens - self._tokens_at_rebuild) > vocabulary.tokens / 20:
            self._rebuild_tables(boost)
        tree = self._huffman_tree(len(ids)) if is_hierarchical else kernels.NO_TREE
        seed = int(self._random.integers(1 << 62))
        plan = kernels.plan(ids, tokens.offsets, vocabulary.words, vocabulary.tokens, self._noise, seed)
        kernels.mark(plan[0], self._changed)
        kernels.set_rates(ids, vocabulary.words, boost, self._trainers.rates)
        self._trainers.train(plan, is_cbow, tree, self._hot, threads)

    @property
    def weights(self) -> np.ndarray:
        self._trainers.finish()
        return self._trainers.weights

    def vectors(self, keys: np.ndarray) -> np.ndarray:
        """The vectors of these words, with zeros for those that have none."""
        rows = self._vocabulary.rows_of(keys)
        vectors = self.weights[rows, kernels.INPUT]
        vectors[rows < 0] = 0
        return vectors

    def frequencies(self, keys: np.ndarray) -> tuple[np.ndarray, float]:
        """How often these words have lately been used, and among how many tokens."""
        return self._vocabulary.frequencies_of(keys), self._vocabulary.tokens

    def is_checkpoint_due(self, learners: int = 1) -> bool:
        """Whether the log of changed rows is so long, or would be after each learner's commit, that it should go."""
        changed = int(self._changed.sum())
        return max(self._logged_rows + changed, learners * changed) > _LOG_SHARE * len(self._vocabulary.ids)

    def changes(self) -> Arrays:
        """The words read and the rows trained since `mark_shared`."""
        return self._export(self._vocabulary.words["unshared"], np.flatnonzero(self._changed))

    def checkpoint(self) -> Arrays:
        return self._export(self._vocabulary.words["frequency"], np.arange(len(self._vocabulary.ids)))

    def mark_shared(self, as_checkpoint: bool = False) -> None:
        rows = np.flatnonzero(self._changed).astype(np.int32)
        copy_rows(self.weights, rows, self._shared, rows)
        self._logged_rows = 0 if as_checkpoint else self._logged_rows + len(rows)
        self._changed[:], self._vocabulary.words["unshared"] = False, 0

    def absorb(self, changes: Arrays, is_checkpoint: bool = False) -> None:
        """Take in another learner's `changes` or `checkpoint`, keeping this one's own progress."""
        self._trainers.finish()
        vocabulary, keys = self._vocabulary, changes["keys"]
        counted, ids = np.split(vocabulary.ids_of(np.append(changes["counted"], keys)), [len(changes["counted"])])
        before = vocabulary.words["frequency"][ids]
        if is_checkpoint:
            vocabulary.forget_shared()
        vocabulary.add(counted, changes["frequency"])
        self._add_rows(ids, keys, np.flatnonzero(vocabulary.words["row"][ids] < 0))
        self._logged_rows = 0 if is_checkpoint else self._logged_rows + len(keys)
        self._tokens_at_rebuild = -np.inf
        held = np.flatnonzero(vocabulary.words["row"][ids] >= 0)
        if not len(held):
            return
        words = vocabulary.words[ids[held]]
        rows, frequency, mine = (np.ascontiguousarray(words[name]) for name in ("row", "frequency", "unshared"))
        # A checkpoint's counts may have faded more than these, and then the others' uses can only be guessed.
        theirs = np.where(frequency < before[held], mine, frequency - before[held]).astype(np.float32)
        my_rate_sums, their_rate_sums = (
            merging.rate_sums(uses, frequency, vocabulary.tokens) for uses in (mine, theirs)
        )
        sample = kernels.noise_table(frequency, _SAMPLE_BITS)
        curvature = Curvature.of(changes["weights"][held[sample]].astype(np.float32))
        for start in range(0, len(held), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            block, own = changes["weights"][held[chunk]].astype(np.float32), rows[chunk]
            merging.merge(
                self.weights, own, self._shared[own], block, my_rate_sums[chunk], their_rate_sums[chunk], curvature
            )
            copy_rows(block, np.arange(len(own), dtype=np.int32), self._shared, own)

    def _export(self, frequency: np.ndarray, rows: np.ndarray) -> Arrays:
        weights = np.empty((len(rows), 2, DIMENSIONS), np.float16)
        for start in range(0, len(rows), _CHUNK):
            block = self.weights[rows[start : start + _CHUNK]]
            if not -_LARGEST < block.min() <= block.max() < _LARGEST:
                raise TmrwError("the vectors are not finite, so they were not saved: start again from the last commit")
            weights[start : start + _CHUNK] = block
        keys, counted = self._vocabulary.index.keys(), np.flatnonzero(frequency)
        counts = {"counted": keys[counted], "frequency": frequency[counted].astype(np.float32)}
        return {"keys": keys[self._vocabulary.ids[rows]], "weights": weights, **counts}

    def _add_rows(self, ids: np.ndarray, keys: np.ndarray, places: np.ndarray) -> None:
        rows, chosen = self._vocabulary.assign_rows(ids[places])
        kernels.initialize(self._trainers.weights, rows, keys[places[chosen]])
        copy_rows(self._trainers.weights, rows, self._shared, rows)

    def _rebuild_tables(self, boost: float) -> None:
        """Rebuild the learning rates, the noise table and the hot rows. It is due when the counts move by 5%."""
        vocabulary = self._vocabulary
        frequency = vocabulary.words["frequency"][vocabulary.ids]
        self._tokens_at_rebuild = vocabulary.tokens
        kernels.set_rates(vocabulary.ids, vocabulary.words, boost, self._trainers.rates)
        self._noise = kernels.noise_table(frequency, min(_NOISE_BITS, 4 + len(frequency).bit_length()))
        weights = self._trainers.weights
        curvature = Curvature.of(weights[self._noise[: 1 << _SAMPLE_BITS]])
        self._hot = HotRows.of(frequency, vocabulary.tokens, len(weights), curvature)

    def _huffman_tree(self, tokens: int) -> kernels.Tree:
        self._tree = tree = self._tree or HuffmanTree(len(self._shared))
        tree.update(self._vocabulary.words["frequency"][self._vocabulary.ids], tokens)
        return tree.nodes, tree.paths, tree.depths
