"""The four word2vec modes against gensim's."""

from functools import partial
from itertools import pairwise

import numpy as np

from bench import peers
from bench.report import timed
from bench.speed.workbench import CORES, Workbench, compare, on_cores
from state import quality
from state.text.keys import keys_of
from state.word2vec.online import Embeddings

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

    for name, mode in _MODES.items():
        rate, note = ours(1, mode)
        if not any(mode) and len(CORES) > 1:
            with on_cores(CORES[:2]):
                # The machine's own speed drifts by more than this ratio's margin, so each side has its best turn.
                turns = [(ours(2, mode), ours(1, mode)) for _ in range(3)]
            (faster, its_note), (slower, _) = map(max, zip(*turns, strict=True))
            compare("Skip-gram, two threads", faster, slower, "tokens/s", "one thread", its_note)
        model, arguments = peers.word2vec(path, *mode)
        seconds, _ = timed(partial(model.train, corpus_file=str(path), **arguments))
        note += f" against {peers.correlation(men, model.wv):.2f}" if men else ""
        compare(name, rate, count / seconds, "tokens/s", "gensim", note)
