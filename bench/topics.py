"""LDA against tomotopy and gensim: NPMI coherence for CPU time, on one core.

    python -m bench.topics reddit.txt --posts 100000

All three get the same bags of words, with no stop words, and all are scored alike: by the ten likeliest words of each
topic, on the fitted posts and on others that were held out. Making the bags, loading them into a peer
and compiling are not timed.
"""

import random
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from bench.report import heading, row
from state.spaces import lda
from state.spaces.lsa import Bags
from state.spaces.stop_words import stop_words
from state.spaces.topics import MIN_POSTS
from state.text.tokenizer import tokenize

_TOP = 10
_HELD_OUT = 0.25

Run = Iterator[tuple[str, float, np.ndarray]]  # A label, the seconds so far, and each topic's weights for the words.


def corpus(path: Path, limit: int | None) -> tuple[csr_array, csr_array]:
    """Distinct posts by words: those to fit, and those to score on."""
    lines = list(dict.fromkeys(path.read_text().split("\n")))
    random.Random(0).shuffle(lines)
    held = max(int(_HELD_OUT * len(lines)), len(lines) - (limit or len(lines)))
    bags = Bags.of(tokenize(lines), np.zeros(len(lines), np.int64))
    words = np.unique(bags.keys, return_inverse=True)[1]
    posts = csr_array(
        (np.ones(len(words), np.float32), (bags.posts, words)), shape=(len(lines), words.max() + 1)
    ).sign()
    is_kept = posts[held:].sum(axis=0) >= MIN_POSTS
    is_kept[stop_words(posts[held:])] = False
    posts = posts[:, is_kept]
    fitted = posts[held:]
    return fitted[np.diff(fitted.indptr) > 1], posts[:held]


def coherence(tops: np.ndarray, posts: csr_array) -> float:
    """The mean NPMI of each topic's pairs of words, by the posts that hold both. A pair that never meets scores -1."""
    by_word, pairs, scores = posts.T.tocsr(), np.triu_indices(_TOP, 1), []
    for top in tops:
        joint = (by_word[top] @ by_word[top].T).toarray() / posts.shape[0]
        both, apart = joint[pairs], np.outer(joint.diagonal(), joint.diagonal())[pairs]
        with np.errstate(all="ignore"):
            scores.append(np.where(both > 0, np.log(both / apart) / -np.log(both), -1))
    return float(np.mean(scores))


def ours(posts: csr_array, topics: int, seed: int) -> Run:
    lda.fit(posts[:100], topics, 1)
    started = time.process_time()
    counts = lda.fit(posts, topics, seed=seed).counts
    yield "tmrw", time.process_time() - started, counts.T


def gibbs(
    posts: csr_array,
    topics: int,
    seed: int,
    sweeps: list[int],
    weights: str = "ONE",
    optim_interval: int = 10,
    **priors: float,
) -> Run:
    import tomotopy

    model = tomotopy.LDAModel(tw=tomotopy.TermWeight[weights], k=topics, seed=seed, **priors)
    model.optim_interval = optim_interval
    for first, last in pairwise(posts.indptr):
        model.add_doc(list(map(str, posts.indices[first:last])))
    model.train(0, workers=1)
    seconds, table = 0.0, np.zeros((topics, posts.shape[1]))
    for done, goal in pairwise([0, *sweeps]):
        started = time.process_time()
        model.train(goal - done, workers=1, callback_interval=0)
        seconds += time.process_time() - started
        table[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(topic) for topic in range(topics)]
        yield f"tomotopy, {goal} sweeps", seconds, table


def variational(posts: csr_array, topics: int, seed: int, **settings: object) -> Run:
    from gensim.models import LdaModel

    bags = [[(word, 1) for word in posts.indices[first:last].tolist()] for first, last in pairwise(posts.indptr)]
    names = {word: str(word) for word in range(posts.shape[1])}
    started = time.process_time()
    model = LdaModel(bags, topics, names, eval_every=None, random_state=seed, **settings)
    yield "gensim", time.process_time() - started, model.get_topics()


def report(run: Run, *references: csr_array) -> None:
    for label, seconds, table in run:
        tops = np.argpartition(-table, _TOP, axis=1)[:, :_TOP]
        row(
            label,
            f"{seconds:.1f}",
            *(f"{coherence(tops, posts):.3f}" for posts in references),
            f"{len(np.unique(tops)) / tops.size:.0%}",
        )


@click.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--posts", type=int, help="Fit this many at most. By default, three quarters of the file.")
@click.option("--topics", default=100)
@click.option("--sweeps", default=[100, 200], multiple=True, help="Score tomotopy after this many.")
@click.option("--only", type=click.Choice(["tmrw", "tomotopy", "gensim"]), multiple=True)
@click.option("--seed", default=0)
def main(path: Path, posts: int | None, topics: int, sweeps: list[int], only: list[str], seed: int) -> None:
    fitted, held_out = corpus(path, posts)
    print(f"{fitted.shape[0]:,} posts, {fitted.nnz:,} tokens, {fitted.shape[1]:,} words, {topics} topics")
    # The peers' priors were tuned on 100,000 Reddit comments. There tomotopy's defaults, which re-estimate alpha, took
    # over twice the time for less coherence, and its term weights lowered coherence too.
    runs = {
        "tmrw": ours(fitted, topics, seed),
        "tomotopy": gibbs(fitted, topics, seed, sorted(sweeps), optim_interval=0, alpha=0.05, eta=0.06),
        "gensim": variational(fitted, topics, seed, alpha=0.1, eta=0.01, chunksize=10_000),
    }
    heading("LDA", "CPU seconds", "NPMI, fitted posts", "NPMI, held out", "Distinct top words")
    with threadpool_limits(1):
        for name in only or runs:
            report(runs[name], fitted, held_out)


if __name__ == "__main__":
    main()
