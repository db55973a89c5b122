"""What tmrw is measured against, each set up as its own docs suggest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from nltk.tokenize import TweetTokenizer

from state import quality

_WORD2VEC = {"vector_size": 128, "window": 5, "sample": 1e-3, "min_count": 5, "epochs": 1, "workers": 1}


def word2vec(
    tokens: Path, is_cbow: bool = False, is_hierarchical: bool = False, rate: float = 0.025
) -> tuple[Word2Vec, dict[str, int]]:
    """A model with its vocabulary built, and the arguments for one pass from the file."""
    model = Word2Vec(sg=not is_cbow, hs=is_hierarchical, negative=0 if is_hierarchical else 5, alpha=rate, **_WORD2VEC)
    model.build_vocab(corpus_file=str(tokens))
    return model, {"total_words": model.corpus_total_words, "epochs": 1}


def correlation(pairs: Sequence[tuple[str, str, float]], vectors: KeyedVectors) -> float:
    unit = vectors.get_normed_vectors()
    found = quality.rank_correlation(
        pairs,
        lambda words: np.array([vectors.key_to_index.get(word, -1) for word in words]),
        lambda a, b: (unit[a] * unit[b]).sum(axis=1),
    )
    return found.score


def glue(batches: Iterable[list[str]]) -> int:
    """NLTK's tokenizer, a Counter of pairs at distances 1 and 2, and gensim updated with each batch."""
    tokenizer, pairs, model, posts = (
        TweetTokenizer(preserve_case=False),
        Counter[tuple[int, str, str]](),
        Word2Vec(sg=1, **_WORD2VEC),
        0,
    )
    for batch in batches:
        sentences = list(map(tokenizer.tokenize, batch))
        for words in sentences:
            for gap in (1, 2):
                pairs.update(zip([gap] * len(words), words, words[gap:], strict=False))
        model.build_vocab(sentences, update=posts > 0)
        model.train(sentences, total_examples=len(sentences), epochs=1)
        posts += len(batch)
    return posts
