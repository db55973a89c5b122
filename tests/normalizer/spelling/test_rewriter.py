"""The rewriter's searches against trying every action on every letter."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from normalizer.spelling.forms import forms_of
from normalizer.spelling.rewriter import UNREACHABLE, Rewriter, action_scores, best_rewrites, rewrite_odds

STEMS = ["".join(letters) for letters in product("bdlm", "aeo", "lmr")]


@pytest.fixture(scope="module")
def rewriter():
    endings = {"cion": "ción", "ao": "ado", "ss": "s", "co": "co", "sa": "sa"}
    return Rewriter.fit({(stem + written, stem + meant): 1.0 for stem in STEMS for written, meant in endings.items()})


def spelled(rewrites):
    return ["".join(map(chr, row[1 : 1 + row[0]])) for row in rewrites if row[0]]


def every_rewrite(rewriter, word, scores):
    choices = [
        [
            ("".join(map(chr, output[1 : 1 + output[0]])), score)
            for output, score in zip(rewriter.outputs[ord(letter)], scores[at], strict=True)
            if output[0] >= 0
        ]
        for at, letter in enumerate(word)
    ]
    best = {}
    for path in product(*choices):
        form, odds = "".join(output for output, _ in path), sum(score for _, score in path)
        best[form] = max(odds, best.get(form, -np.inf))
    return best


def test_it_rewrites_a_word_that_it_never_saw(rewriter):
    words = forms_of(["estacion", "pescao"], {})
    found = best_rewrites(rewriter, words, action_scores(rewriter, words))
    assert [spelled(rewrites)[0] for rewrites in found] == ["estación", "pescado"]


@given(st.text("acinos", min_size=2, max_size=6))
def test_the_odds_are_those_of_the_best_actions(rewriter, word):
    words = forms_of([word], {})
    scores = action_scores(rewriter, words)
    oracle = every_rewrite(rewriter, word, scores)
    forms = [*filter(None, oracle), "xyz"]
    odds = rewrite_odds(rewriter, words, scores, np.zeros(len(forms), np.int32), forms_of(forms, {}))
    assert odds.tolist() == pytest.approx([max(oracle.get(form, -np.inf), UNREACHABLE) for form in forms], abs=1e-3)

    best = max((odds for form, odds in oracle.items() if form not in (word, "")), default=-np.inf)
    if best > -5:
        assert oracle[spelled(best_rewrites(rewriter, words, scores)[0])[0]] == pytest.approx(best, abs=2e-3)
