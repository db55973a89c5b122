"""The lexicon: each word's shortlist of standard forms, ranked once so that a query has only the context to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from normalizer.forest import as_matrix, rows_where
from normalizer.spelling.rewriter import UNREACHABLE
from normalizer.words.features import SHORTLIST_RECORD
from state import archive
from state.archive import Arrays

_NAMES = SHORTLIST_RECORD.names or ()
_SINCE_FORMAT_3 = {"accents_gained": 0, "rewrite_odds": UNREACHABLE}  # With what an earlier lexicon is taken to have.


@dataclass(frozen=True)
class Lexicon:
    """One row for each variant and standard form. A variant's rows are adjacent, the likeliest first."""

    variants: list[str]
    forms: list[str]
    kinds: np.ndarray  # Each row's place in `KINDS`.
    rows: np.ndarray  # Of `SHORTLIST_RECORD`.

    @classmethod
    def joined(cls, parts: Sequence[Lexicon]) -> Lexicon:
        return cls(
            [variant for part in parts for variant in part.variants],
            [form for part in parts for form in part.forms],
            np.concatenate([np.zeros(0, np.uint8), *(part.kinds for part in parts)]),
            np.concatenate([np.zeros(0, SHORTLIST_RECORD), *(part.rows for part in parts)]),
        )

    def where(self, chosen: np.ndarray) -> Lexicon:
        flags = chosen.tolist()
        return Lexicon(
            list(compress(self.variants, flags)),
            list(compress(self.forms, flags)),
            self.kinds[chosen],
            rows_where(self.rows, chosen),
        )

    def to_arrays(self) -> Arrays:
        return {
            "variants": archive.from_lines(self.variants),
            "forms": archive.from_lines(self.forms),
            "kinds": self.kinds,
            **{f"column.{name}": self.rows[name].astype(np.float16) for name in _NAMES},
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Lexicon:
        rows = np.empty(len(arrays["kinds"]), SHORTLIST_RECORD)
        columns = {name: np.full(len(rows), value, np.float16) for name, value in _SINCE_FORMAT_3.items()}
        columns |= archive.section("column", arrays)
        as_matrix(rows)[:] = np.array([columns[name] for name in _NAMES]).T
        return cls(archive.to_lines(arrays["variants"]), archive.to_lines(arrays["forms"]), arrays["kinds"], rows)


class Ranked(NamedTuple):
    """The shortlists of some words, as kernels give and take them."""

    word: np.ndarray  # Each row's place among the words, ascending.
    ends: np.ndarray  # The vocabulary ids of each form's first and last word.
    kinds: np.ndarray
    rows: np.ndarray
    forms: list[str]

    def of(self, words: Sequence[str]) -> Lexicon:
        return Lexicon([words[word] for word in self.word.tolist()], self.forms, self.kinds, self.rows)
