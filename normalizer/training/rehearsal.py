"""A stand-in for the stream that a model has yet to learn, made from its labelled posts.

A ranker that was fitted with no stream takes any frequent word for a standard one, and so gets worse as it learns.
"""

from collections.abc import Sequence

from state import refresh
from state.counting.counts import Tally
from state.settings import Settings
from state.snapshot import MAX_VOCABULARY, MIN_COUNT, Snapshot
from state.spaces.vectors import Vectors
from state.text.tokenizer import tokenize
from state.word2vec.online import Embeddings

_PASSES, _CLUSTERS = 2, 200  # The posts are few, so each counts twice.


def stream_of(posts: Sequence[str]) -> Snapshot:
    tally, embeddings, tokens = Tally(), Embeddings(), tokenize(posts)
    for _ in range(_PASSES):
        tally.add(tokens)
        embeddings.learn(tokens)
    counts = tally.counts().most_frequent(MAX_VOCABULARY, MIN_COUNT)
    clusters, svd = refresh.analyse(counts, Settings(clusters=_CLUSTERS), None, 0, refresh.Stopwatch())
    return Snapshot.of(counts, clusters, Vectors.of(embeddings.vectors(counts.keys)), svd)
