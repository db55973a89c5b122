"""The four word2vec modes against gensim's."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from bench import peers
from bench.report import timed
from bench.speed.workbench import CORES, Workbench, compare, on_cores
from state import quality
from state.text.keys import keys_of
from state.word2vec.online import Embeddings

_LEARNING_RATES = (0.025, 0.05, 0.1, 0.2, 0.4)  # gensim's default suits five passes, not one.
_PSGNSCC = 2.3  # How many times as fast as gensim this C++ skip-gram was, on one core and the same tokens.
_MODES = {
    "Skip-gram": (False, False),
    "CBOW": (True, False),
    "Skip-gram, hierarchical": (False, True),
    "CBOW, hierarchical": (True, True),
}


def race(bench: Workbench) -> None:
    batches, lines = list(bench.batches()), []
    for tokens in batches:
        spelled = tokens.spell(np.arange(len(tokens.keys)))
        lines += [" ".join(spelled[start:end]) for start, end in pairwise(tokens.offsets)]
    path, count = bench.write("tokens.txt", lines), sum(len(tokens.keys) for tokens in batches)
    men = quality.read_pairs((bench.data / "similarity/men3000.tsv").read_text().splitlines()) if bench.data else []
    words = np.array(sorted({"the", *(word for pair in men for word in pair[:2])}))

    def learn(threads: int, mode: tuple[bool, bool], size: int | None = None) -> np.ndarray:
        embeddings = Embeddings()
        for tokens in batches[:size]:
            embeddings.learn(tokens, threads, *mode)
        return embeddings.vectors(keys_of(words.tolist()))

    def ours(threads: int, mode: tuple[bool, bool]) -> tuple[float, str]:
        learn(threads, mode, 2)  # Loads the kernels.
        (seconds, found), vectors = timed(lambda: learn(threads, mode)), peers.KeyedVectors(128)
        vectors.add_vectors(words[found.any(axis=1)].tolist(), found[found.any(axis=1)])
        return count / seconds, f"MEN {peers.correlation(men, vectors):.2f}" if men else ""

    def theirs(mode: tuple[bool, bool]) -> Iterator[tuple[float, float, float]]:
        """Its quality and speed at each learning rate, doubled until the quality falls."""
        best = -1.0
        for step in _LEARNING_RATES if men else _LEARNING_RATES[:1]:
            model, arguments = peers.word2vec(path, *mode, step)
            seconds, _ = timed(partial(model.train, corpus_file=str(path), **arguments))
            score = peers.correlation(men, model.wv) if men else 0.0
            if not score > best:
                return
            yield (best := score), count / seconds, step

    for name, mode in _MODES.items():
        rate, note = ours(1, mode)
        if not any(mode) and len(CORES) > 1:
            with on_cores(CORES[:2]):
                # The machine's own speed drifts by more than this ratio's margin, so each side has its best turn.
                turns = [(ours(2, mode), ours(1, mode)) for _ in range(3)]
            (faster, its_note), (slower, _) = map(max, zip(*turns, strict=True))
            compare("Skip-gram, two threads", faster, slower, "tokens/s", "one thread", its_note)
        their_score, their_rate, their_step = max(theirs(mode))
        note += f" against {their_score:.2f}, at a learning rate of {their_step}" if men else ""
        compare(name, rate, their_rate, "tokens/s", "gensim", note)
        if not any(mode):
            compare("The same", rate, their_rate * _PSGNSCC, "tokens/s", "pSGNScc", "Derived from gensim's")
