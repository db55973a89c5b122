"""Features for taggers: each token's Brown prefixes and vector."""

from collections.abc import Sequence

import numpy as np

from state.snapshot import Snapshot
from state.text.tokenizer import tokenize

PREFIX_BITS = (2, 4, 8, 12)
Features = dict[str, str | float]


def token_ids(snapshot: Snapshot, tokens: Sequence[str]) -> np.ndarray:
    """The ids of tokens that something else has split, or -1. Mentions and links are found as their kinds."""
    pieces = tokenize(tokens)
    ids = np.append(snapshot.counts.index.find(pieces.keys), -1)[pieces.offsets[:-1]]
    return np.where(np.diff(pieces.offsets) > 0, ids, -1)


def token_vectors(snapshot: Snapshot, tokens: Sequence[str], by: str = "skipgram") -> np.ndarray:
    """One unit vector a row, with zeros for an unknown token."""
    ids = token_ids(snapshot, tokens)
    return snapshot.vectors(by).unit(ids) * (ids >= 0)[:, None]


def token_features(
    snapshot: Snapshot, tokens: Sequence[str], brown: bool = True, vectors: str | None = "skipgram"
) -> list[Features]:
    """One dict a token, as python-crfsuite and scikit-learn's DictVectorizer take them. An unknown token's is empty."""
    ids = token_ids(snapshot, tokens).tolist()
    features: list[Features] = [{} for _ in tokens]
    rows = token_vectors(snapshot, tokens, vectors).astype(float).round(4).tolist() if vectors else []
    names = [f"v{axis}" for axis in range(len(rows[0]))] if rows else []
    for place, word_id in enumerate(ids):
        if word_id >= 0 and brown:
            features[place] |= {f"brown{bits}": snapshot.path(word_id)[:bits] for bits in PREFIX_BITS}
        if word_id >= 0 and rows:
            features[place].update(zip(names, rows[place], strict=True))
    return features
