"""Finds stop words from the posts themselves, so that no language needs a list.

Frequency alone would not do: the subject of the day can be as common as "with".
"""

import numpy as np
from scipy.sparse import csr_array

_COMMON = 0.003  # The share of posts from which a word can be a stop word.
_CONTEXTS = 2000
_SAMPLE = 100_000  # Posts.
# The nats that a word must tell to be kept, at these shares of the posts.
_SHARES, _NATS = (_COMMON, 0.03), (0.04, 0.12)


def stop_words(posts: csr_array) -> np.ndarray:
    """The ids of common words that tell little about the other words of their posts. `posts` holds ones.

    What a word tells is the Kullback-Leibler divergence of the words beside it from the words beside any word.
    """
    from scipy.special import xlogy  # Only a refresh pays for this import.

    posts = posts[:: 1 + posts.shape[0] // (_SAMPLE + 1)]
    shares = np.bincount(posts.indices, minlength=posts.shape[1]) / max(1, posts.shape[0])
    contexts = np.argsort(-shares, kind="stable")[:_CONTEXTS]
    common = contexts[shares[contexts] > _COMMON]
    posts = posts[:, contexts]
    together = (posts[:, : len(common)].T.tocsr() @ posts).toarray().astype(float)
    np.fill_diagonal(together, 0)
    pairs, background = together.sum(axis=1), posts.T @ (posts.sum(axis=1, dtype=float) - 1)
    expected = np.outer(pairs, background / max(1, background.sum()))
    np.fill_diagonal(expected, 0)
    expected += 1e-9
    # Each cell would add about this much by chance, which matters where the posts are few.
    chance = np.minimum(0.55, 0.85 * xlogy(expected, 1 + 1 / expected))
    nats = (xlogy(together, together / expected) - together + expected - chance).sum(axis=1) / np.maximum(pairs, 1)
    return common[nats < np.interp(np.log(shares[common]), np.log(_SHARES), _NATS)]
