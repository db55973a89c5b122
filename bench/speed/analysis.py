"""Brown clusters and the SVD, from cold and after 5% new posts."""

import lzma
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

from bench import peers
from bench.report import timed
from bench.speed.workbench import Workbench, compare
from state import brown
from state.counting import ppmi
from state.settings import Weighting
from state.spaces import svd

_EQUAL_ENERGY = 0.001


def _bits(bigrams: csr_array, classes: np.ndarray) -> float:
    return brown.mutual_information(brown.class_pairs(bigrams, classes, classes.max() + 1))


def race_brown(bench: Workbench) -> None:
    before, after = bench.vocabularies
    earlier = brown.cluster(before.near, 1000)
    cold_seconds, cold = timed(lambda: brown.cluster(after.near, 1000))
    for work, new_posts in (
        ("Brown after 5% new posts", after.posts - before.posts),
        ("The same, with a new tree", after.posts),
    ):
        seconds, warm = timed(partial(brown.follow, after, 1000, before, earlier, new_posts))
        note = f"{_bits(after.near, warm.classes):.3f} bits against {_bits(after.near, cold.classes):.3f}"
        compare(work, seconds, cold_seconds, "s", "from cold", note)
    if bench.data:
        _race_wcluster(bench, bench.data / "brown")


def _race_wcluster(bench: Workbench, folder: Path) -> None:
    text = lzma.decompress((folder / "tokens.txt.xz").read_bytes()).decode()
    ranks = {word: rank for rank, (word, _) in enumerate(Counter(text.split()).most_common())}

    def bigrams() -> csr_array:
        ids = np.array([ranks[word] for word in text.split()])
        return coo_array((np.ones(len(ids) - 1, np.int64), (ids[:-1], ids[1:]))).tocsr()

    model, arguments = peers.word2vec(path := bench.write("small.txt", [text]))
    one_pass, _ = timed(lambda: model.train(corpus_file=str(path), **arguments))
    for size in (256, 1000):
        seconds, found = timed(lambda: brown.cluster(bigrams(), size))  # noqa: B023
        lines = lzma.decompress((folder / f"wcluster-{size}.paths.xz").read_bytes()).decode().splitlines()
        paths = dict(line.split("\t")[1::-1] for line in lines)
        theirs = np.unique([paths[word] for word in ranks], return_inverse=True)[1].astype(np.int32)
        note = f"{_bits(bigrams(), found.classes):.4f} bits against wcluster's {_bits(bigrams(), theirs):.4f}"
        compare(f"Brown, {size} classes, from cold", seconds, one_pass, "s", "one gensim pass", note)


def race_svd(bench: Workbench) -> None:
    before, after = bench.vocabularies
    rows, matrix = before.index.find(after.keys), ppmi.ppmi(after, Weighting())
    start = svd.decompose(ppmi.ppmi(before, Weighting())).vectors[rows] * (rows >= 0)[:, None]
    exact = (svds(matrix, 128)[1] ** 2).sum()
    turns = (timed(partial(randomized_svd, matrix, 128, n_iter=steps, random_state=0)) for steps in range(1, 20))
    their_seconds = their_energy = 0.0
    for work, vectors in (("SVD from cold", None), ("SVD after 5% new posts", start)):
        seconds, found = timed(partial(svd.decompose, matrix, vectors))
        energy = (found.singular_values**2).sum() / exact
        while their_energy < energy - _EQUAL_ENERGY:  # It gets the fewest iterations that do as well.
            their_seconds, (_, values, _) = next(turns)
            their_energy = (values**2).sum() / exact
        note = f"{energy:.2%} of the exact energy, against {their_energy:.2%}"
        compare(work, seconds, their_seconds, "s", "`randomized_svd`", note)
