"""What a learner leaves out: repeated posts, and the uses of a word that are past their author's cap."""

from itertools import compress

import numpy as np

from state.counting.authors import AuthorCap, masked
from state.storage.manifest import Manifest
from state.text.repeats import RepeatFilter
from state.text.tokenizer import Tokens
from state.word2vec.online import Embeddings
from stream.posts import Batch
from stream.settings import LearnOptions


class Filters:
    """Their memory is of posts that are read once. A learner that must read posts again makes new ones."""

    def __init__(self, options: LearnOptions, manifest: Manifest) -> None:
        self._repeats = None if options.keep_repeats else RepeatFilter()
        usual_cap = 0 if options.keep_repeats else options.USUAL_AUTHOR_CAP
        cap = usual_cap if options.author_cap is None else options.author_cap
        self._cap = AuthorCap(cap) if cap else None
        self._first_authors: set[str | None] = set()
        self._other_sources = set(manifest.positions) or ({"a pipe"} if manifest.posts else set())

    def apply(
        self, batch: Batch, tokens: Tokens, embeddings: Embeddings, is_endless: bool
    ) -> tuple[Tokens, np.ndarray, int]:
        """The tokens to learn, which of the batch's posts they are, and how many were past the cap."""
        fresh = self._repeats.fresh(tokens) if self._repeats else np.ones(len(batch.texts), bool)
        if not fresh.all():
            tokens = tokens.of_posts(fresh)
        if not self._cap or (self._is_archive(batch) and not is_endless) or not any(batch.authors):
            return tokens, fresh, 0
        authors = list(compress(batch.authors, fresh.tolist()))
        excess = self._cap.excess(tokens, authors, *embeddings.frequencies(tokens.keys))
        return masked(tokens, excess), fresh, int(excess.sum())

    def _is_archive(self, batch: Batch) -> bool:
        """Whether one author wrote all that the model has read, so that there is no crowd to protect."""
        self._other_sources -= batch.moves.keys()
        if len(self._first_authors) < 2:
            self._first_authors.update(batch.authors or [None])
        return len(self._first_authors) == 1 and not self._other_sources
