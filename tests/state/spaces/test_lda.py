"""The sampler, and the stop words that it is spared."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import gammaln

from state.spaces import lda
from state.spaces.stop_words import stop_words

SIZE = 30  # Words of each planted topic.


def planted(count, subjects, seed):
    """Each post has six words of one subject, and one of any. There is room for ten subjects."""
    random, table = np.random.default_rng(seed), np.zeros((count, 10 * SIZE), np.float32)
    for row in table:
        main, stray = SIZE * random.choice(subjects, 2)
        row[main + random.choice(SIZE, 6, replace=False)] = row[stray + random.integers(SIZE)] = 1
    return table


def numbers(fitted, subjects):
    """The topic of each subject, which must hold most of its tokens."""
    tokens = fitted.counts.reshape(10, SIZE, -1).sum(axis=1)[subjects]
    assert (tokens.max(axis=1) > 0.8 * tokens.sum(axis=1)).all()
    return tokens.argmax(axis=1).tolist()


@pytest.mark.parametrize(("alpha", "eta"), [(0.3, 0.4), (2.0, 0.05)])
def test_the_chain_visits_each_state_as_often_as_the_exact_posterior_says(alpha, eta):
    posts = csr_array(np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0]], np.float32))
    states, owners = list(product(range(2), repeat=6)), np.repeat(range(3), np.diff(posts.indptr))

    def log_joint(topics):
        by_post, by_word = np.zeros((2, 3, 2))
        np.add.at(by_post, (owners, topics), 1)
        np.add.at(by_word, (posts.indices, topics), 1)
        return gammaln(by_post + alpha).sum() + gammaln(by_word + eta).sum() - gammaln(by_word.sum(0) + 3 * eta).sum()

    exact = np.exp([log_joint(np.array(state)) for state in states])
    chain, seen = lda.Chain.of(posts, np.zeros(6, np.uint8), 2), Counter()
    for seed in np.random.default_rng(0).integers(1 << 62, size=100_000):
        lda.sample(chain, 0, 3, alpha, eta, seed)
        seen[tuple(chain.topics.tolist())] += 1
    assert np.abs(np.array([seen[state] for state in states]) / 100_000 - exact / exact.sum()).sum() < 0.05


def test_the_counts_stay_those_of_the_tokens_in_posts_of_any_length():
    table = planted(200, range(10), 0)
    table[5], table[6] = 1, 0
    chain = lda.Chain.of(csr_array(table), np.zeros(np.count_nonzero(table), np.uint8), 250)
    for sweep in range(20):
        lda.sample(chain, 0, 200, lda.ALPHA, lda.ETA, sweep << 32)
    assert chain.topics.any()
    for kept, recounted in zip(chain, lda.Chain.of(csr_array(table), chain.topics, 250), strict=True):
        assert np.array_equal(kept, recounted)


def slid(seed, later_subjects):
    """Eight subjects' numbers at first, and the fit after the window has been replaced one and a half times."""
    window = planted(3000, range(8), seed)
    fitted = lda.fit(csr_array(window), 8, seed=seed)
    first = numbers(fitted, range(8))
    for turn in range(1, 16):
        window = np.vstack([window[300:], planted(300, later_subjects if turn > 3 else range(8), 100 * turn + seed)])
        fitted = lda.follow(csr_array(window), fitted.counts, 300, seed=turn)
    return first, fitted


@pytest.mark.parametrize("seed", range(3))
def test_planted_topics_are_recovered_and_keep_their_numbers(seed):
    first, fitted = slid(seed, range(8))
    assert sorted(first) == list(range(8)) and numbers(fitted, range(8)) == first


@pytest.mark.parametrize("seed", range(3))
def test_a_new_subject_gets_a_topic_once_another_has_faded(seed):
    """Until then it shares one with an old subject, and either of the two may be the one that moves out."""
    first, fitted = slid(seed, subjects := [*range(7), 8])
    last = numbers(fitted, subjects)
    assert sorted(last) == list(range(8)) and np.count_nonzero(np.subtract(last, first)[:7]) <= 1


@pytest.mark.parametrize("posts", [500, 5000])
def test_a_word_that_goes_with_anything_is_a_stop_word_and_a_commoner_subject_is_not(posts):
    table = planted(posts, range(10), 0)
    anywhere = np.random.default_rng(1).random((posts, 3)) < [1, 0.2, 0.1]
    headline = table[:, : 3 * SIZE].sum(axis=1) > 3
    found = stop_words(csr_array(np.column_stack([anywhere, headline, table]).astype(np.float32)))
    assert sorted(found) == [0, 1, 2]
