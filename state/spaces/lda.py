"""Latent Dirichlet allocation by collapsed Gibbs sampling (Griffiths and Steyvers 2004), which can go on online.

A fit gives each token a topic. To go on from an earlier fit, the tokens first draw their topics from its counts, so
every topic keeps its number. Then only the new posts are sampled, with as many older ones in turn.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from state.jit.kernel import kernel, step
from state.jit.simd import prefetch_item
from state.text.keys import extend_key, mix

SWEEPS = 200  # Of a first fit.
ONLINE_SWEEPS = 100  # Over the new posts.
ALPHA = 0.05  # The prior count of each topic in a post. It is low because a short post has one subject or two.
ETA = 0.06  # The prior count of each word in a topic.
_FOLD_IN_SWEEPS = 3
_PROPOSALS = 6  # After this many are rejected, every topic is weighed.
_LONG_POST = 64  # Tokens. From here on it is quicker to weigh every topic than every other token.
_LOOK_AHEAD = 8


class Chain(NamedTuple):
    """The sampler's state. Tokens are in the order of their posts."""

    bounds: np.ndarray  # Of each post's tokens.
    words: np.ndarray
    topics: np.ndarray
    word_bounds: np.ndarray  # Of each word's tokens in `topics_by_word`.
    places: np.ndarray  # Of each token in `topics_by_word`.
    topics_by_word: np.ndarray
    counts: np.ndarray  # (words, topics)
    sizes: np.ndarray  # Each topic's tokens.

    @classmethod
    def of(cls, posts: csr_array, topics: np.ndarray, topic_count: int) -> Chain:
        bounds, words = _tokens(posts)
        word_bounds = np.append(0, np.bincount(words, minlength=posts.shape[1]).cumsum())
        order, places = np.argsort(words, kind="stable"), np.empty(len(words), np.uint32)
        places[order] = np.arange(len(words))
        counts = np.zeros((posts.shape[1], topic_count), np.float32)
        np.add.at(counts.ravel(), words.astype(np.int64) * topic_count + topics, np.float32(1))
        return cls(bounds, words, topics, word_bounds, places, topics[order], counts, counts.sum(axis=0, dtype=float))


class Fit(NamedTuple):
    topics: np.ndarray  # Of each token.
    counts: np.ndarray  # (words, topics)


def fit(posts: csr_array, topics: int, sweeps: int = SWEEPS, seed: int = 0) -> Fit:
    """`posts` is a table of posts by words, with a token in each filled cell. There may be up to 256 topics.

    The counts are the mean of the last few sweeps, which is less noisy than any one of them.
    """
    random = np.random.default_rng(seed)
    chain = Chain.of(posts, random.integers(topics, size=posts.nnz, dtype=np.uint8), topics)
    total, averaged = np.zeros_like(chain.counts), range(sweeps - 1, sweeps * 7 // 8 - 1, -3)
    # Both priors fall from 1 in the first half. Topics then form slowly, and two subjects seldom get stuck in one.
    for sweep, power in enumerate(np.linspace(0, 2, sweeps).clip(max=1)):
        sample(chain, 0, posts.shape[0], ALPHA**power, ETA**power, _seed(random))
        if sweep in averaged:
            total += chain.counts
    return Fit(chain.topics, total / len(averaged))


def follow(posts: csr_array, counts: np.ndarray, new_posts: int, seed: int = 0) -> Fit:
    """Go on from an earlier fit's `counts`, whose rows are now these words. The last `new_posts` posts are new."""
    random = np.random.default_rng(seed)
    scales = 1 / (counts.sum(axis=0, dtype=float) + ETA * len(counts))
    topics = _fold_in(*_tokens(posts), counts, scales, ALPHA, ETA, _seed(random))
    chain, older = Chain.of(posts, topics, counts.shape[1]), max(0, posts.shape[0] - new_posts)
    turn = int(random.integers(older + 1))
    for _ in range(ONLINE_SWEEPS):
        sample(chain, older, posts.shape[0], ALPHA, ETA, _seed(random))
        first = turn if turn < older else 0
        turn = min(older, first + new_posts)
        sample(chain, first, turn, ALPHA, ETA, _seed(random))
    return Fit(chain.topics, chain.counts)


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(1 << 62))


def _tokens(posts: csr_array) -> tuple[np.ndarray, np.ndarray]:
    return posts.indptr.astype(np.int64), posts.indices.astype(np.uint32)


@step
def _uniform(number: int) -> float:
    """The random number of this ordinal, from 0 up to 1."""
    return (mix(extend_key(mix(number), 0)) >> 11 & (1 << 53) - 1) / (1 << 53)


@step
def _draw(
    counts: np.ndarray, word: int, eta: float, scales: np.ndarray, mixture: np.ndarray, weights: np.ndarray, at: float
) -> int:
    """Weigh every topic, and give the one that lies at the fraction `at` of their sum."""
    total = 0.0
    for topic in range(len(weights)):
        weights[topic] = (counts[word, topic] + eta) * scales[topic] * mixture[topic]
        total += weights[topic]
    left = at * total
    for topic in range(len(weights) - 1):
        left -= weights[topic]
        if left < 0:
            return topic
    return len(weights) - 1


@kernel
def _fold_in(
    bounds: np.ndarray, words: np.ndarray, counts: np.ndarray, scales: np.ndarray, alpha: float, eta: float, seed: int
) -> np.ndarray:
    """A topic for each token, under counts that stay as they are."""
    topics, mixture, weights = np.empty(len(words), np.uint8), np.empty(len(scales)), np.empty(len(scales))
    for post in range(len(bounds) - 1):
        mixture[:] = alpha
        for sweep in range(_FOLD_IN_SWEEPS):
            for token in range(bounds[post], bounds[post + 1]):
                if sweep:
                    mixture[topics[token]] -= 1
                seed += 1
                topics[token] = _draw(counts, words[token], eta, scales, mixture, weights, _uniform(seed))
                mixture[topics[token]] += 1
    return topics


@kernel
def sample(chain: Chain, first_post: int, last_post: int, alpha: float, eta: float, seed: int) -> None:
    """Draw each token's topic anew, in proportion to (in its post + alpha) * (of its word + eta) / the topic's size.

    The draw is exact, yet seldom looks at every topic. The part without alpha is a sum over the post's other tokens.
    The part with alpha is drawn by rejection: another token of the same word proposes its topic as if that were the
    smallest, and it is accepted with the ratio of the two sizes.
    """
    bounds, words, topics, word_bounds, places, topics_by_word, counts, sizes = chain
    topic_count, prior_size = len(sizes), eta * len(counts)
    scales = 1 / (sizes + prior_size)
    mixture, weights, sums = np.full(topic_count, alpha), np.empty(topic_count), np.empty(_LONG_POST)
    top_scale = scales.max()
    for post in range(first_post, last_post):
        first, last = np.uint64(bounds[post]), np.uint64(bounds[post + 1])
        length = last - first
        if post % 256 == 0:
            top_scale = scales.max()
        for token in range(first, last):
            mixture[topics[token]] += 1
        for token in range(first, last):
            ahead: Any = min(np.int64(token) + _LOOK_AHEAD, len(words) - 1)
            for beside in (ahead, ahead - 1):
                prefetch_item(counts, np.int64(words[ahead]) * topic_count + topics[beside])
            prefetch_item(topics_by_word, places[ahead])
            word, old = words[token], topics[token]
            counts[word, old] -= 1
            mixture[old] -= 1
            sizes[old] -= 1
            scales[old] = 1 / (sizes[old] + prior_size)
            top_scale = max(top_scale, scales[old])
            new: Any = -1
            if length < _LONG_POST:
                in_post = 0.0
                for i in range(length):
                    topic = topics[first + i]
                    in_post += (counts[word, topic] + eta) * scales[topic] * (first + i != token)
                    sums[i] = in_post
                others = word_bounds[word + 1] - word_bounds[word] - 1
                unit = alpha * top_scale
                for _ in range(_PROPOSALS):
                    seed += 2
                    at = _uniform(seed) * (in_post + unit * (others + eta * topic_count))
                    if at < in_post:
                        chosen = first
                        for i in range(length):
                            chosen += np.uint64(sums[i] <= at)
                        new = np.int64(topics[chosen])
                        break
                    at = (at - in_post) / unit
                    if at < others:
                        place = word_bounds[word] + int(at)
                        proposed: Any = np.int64(topics_by_word[np.uint64(place + (place >= places[token]))])
                    else:
                        proposed = min(int((at - others) / eta), topic_count - 1)
                    if _uniform(seed + 1) * top_scale < scales[np.uint64(proposed)]:
                        new = proposed
                        break
            if new < 0:
                seed += 2
                new = _draw(counts, word, eta, scales, mixture, weights, _uniform(seed))
            topic = np.uint8(new)
            topics[token] = topics_by_word[places[token]] = topic
            counts[word, topic] += 1
            mixture[topic] += 1
            sizes[topic] += 1
            scales[topic] = 1 / (sizes[topic] + prior_size)
        for token in range(first, last):
            mixture[topics[token]] = alpha
