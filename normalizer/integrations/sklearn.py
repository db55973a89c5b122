"""A scikit-learn transformer.

make_pipeline(TextNormalizer(threshold=0.6), TfidfVectorizer(), LogisticRegression()).fit(posts, labels)
"""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Self

import numpy as np

from normalizer.normalizer import Normalizer

try:
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("TextNormalizer needs scikit-learn 1.10 or later: pip install --upgrade scikit-learn") from error


class TextNormalizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Normalizes a list of posts, or each column of a table, and keeps the shape. Other values pass through.

    `model` is a Normalizer, or with `language` what `Normalizer.load` takes. The rest are as for `normalize`. Fitting
    learns nothing from the posts: it loads the model's current version, which the transformer then keeps.
    """

    def __init__(
        self,
        model: Normalizer | str | os.PathLike[str] | None = None,
        *,
        language: str | None = None,
        threshold: float | None = None,
        kinds: Iterable[str] | None = None,
        protect: Iterable[str] = (),
        pin: Mapping[str, str] | None = None,
    ) -> None:
        self.model = model
        self.language = language
        self.threshold = threshold
        self.kinds = kinds
        self.protect = protect
        self.pin = pin

    def fit(self, X: Any, y: Any = None) -> Self:
        self._cells(X, reset=True)
        if isinstance(self.model, Normalizer):
            self.normalizer_ = self.model
        else:
            self.normalizer_ = (
                _starter(self.language) if self.model is None else Normalizer.load(self.model, language=self.language)
            )
        self._normalized([])  # Checks the parameters.
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        cells = self._cells(X, reset=False)
        if cells.dtype != object:
            return cells.copy()
        return np.fromiter(self._normalized(cells.ravel()), object, cells.size).reshape(cells.shape)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _cells(self, X: Any, reset: bool) -> np.ndarray:
        if isinstance(X, str | bytes):
            raise ValueError("give a list of posts, not one string")
        # NumPy would pad every string to the longest, and turn a missing value into "nan".
        if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.kind in "UT"):
            values = np.array(X, object)
            X = X if all(isinstance(value, int | float) for value in values.flat) else values
        # One dimension of numbers is refused, as everywhere in scikit-learn.
        is_column = getattr(X, "ndim", 2) == 1 and X.dtype.kind == "O"
        if is_column:
            X = np.asarray(X, object).reshape(-1, 1)
        cells = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        return cells[:, 0] if is_column else cells

    def _normalized(self, cells: Iterable[Any]) -> list[Any]:
        return self.normalizer_.normalize_column(
            cells, threshold=self.threshold, kinds=self.kinds, protect=self.protect, pin=self.pin or {}
        )


@cache
def _starter(language: str | None) -> Normalizer:
    """It never changes, so the many fits of a grid search share it."""
    return Normalizer.load(language=language)
