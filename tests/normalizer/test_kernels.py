"""The normalizer's kernels against plain oracles."""

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from normalizer.forest import Forest
from normalizer.language_model import LanguageModel, near_lifts
from normalizer.spelling import channel, forms

WORDS = st.text("abc", min_size=1, max_size=forms.MAX_LENGTH)


def points(word):
    return np.array(list(map(ord, word)), np.uint32)


def plain_distance(a, b, swap=1):
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, j in np.ndindex(len(a), len(b)):
        table[i + 1][j + 1] = min(table[i][j] + (a[i] != b[j]), table[i][j + 1] + 1, table[i + 1][j] + 1)
        if i and j and a[i] == b[j - 1] and a[i - 1] == b[j]:
            table[i + 1][j + 1] = min(table[i + 1][j + 1], table[i - 1][j - 1] + swap)
    return table[-1][-1]


@njit
def distances(a, b, costs):
    return forms.edit_distance(a, b), channel.channel_cost(costs, a, b, np.empty(channel.table_shape(), np.float32))


@given(WORDS, WORDS)
def test_edit_distance_and_the_channel_with_unit_costs(a, b):
    distance, cost = distances(points(a), points(b), np.ones((4, 3, 64, 64), np.float32))
    assert distance == plain_distance(a, b)
    if not any(letter * 3 in a for letter in "abc"):  # Elongation is cheaper.
        assert cost == plain_distance(a, b, swap=5)


def test_the_channel_learns_which_edits_are_usual():
    costs = channel.learn_costs([(stem + "in", stem + "ing") for stem in ("go", "runn", "walk", "see", "eat", "talk")])
    usual, unusual = (distances(points(written), points("hoping"), costs)[1] for written in ("hopin", "hopig"))
    assert usual + 1 < unusual


def test_a_slip_to_the_next_key_costs_less_than_one_to_a_far_key():
    costs = channel.learn_costs([("hoping", "hoping")] * 2000)
    near, far = (distances(points(written), points("hoping"), costs)[1] for written in ("hopong", "hopzng"))
    assert near + 2 < far < 9


def test_reduced_forms():
    reduced = forms.forms_of(["Gr8'ééz"], {ord("8"): "ate"})
    text, bounds = "".join(map(chr, reduced.points)), reduced.bounds[0]
    assert [text[bounds[i] : bounds[i + 1]] for i in range(4)] == ["gr8'ééz", "grateeez", "gratez", "grts"]


def test_the_forest_predicts_as_lightgbm_does():
    random = np.random.default_rng(0)
    rows = random.normal(size=(999, 3)).round(1).astype(np.float32)
    targets = (rows[:, 0] * rows[:, 1] + random.normal(size=999) > 0).astype(float)
    columns, options = dict(zip("abc", rows.T, strict=True)), {"num_iterations": 20, "max_depth": 4, "num_leaves": 9}
    forest = Forest.fit(columns, targets, np.ones(999), np.zeros(999), options, {})
    parameters = options | {"objective": "cross_entropy", "verbosity": -1}
    oracle = lightgbm.train(parameters, lightgbm.Dataset(rows, targets, init_score=np.zeros(999)))
    np.testing.assert_allclose(
        Forest.from_arrays(forest.to_arrays()).log_odds(columns), oracle.predict(rows, raw_score=True), atol=1e-5
    )


def test_a_common_pair_has_its_plain_mutual_information(starter):
    snapshot = starter.snapshot
    counts, (left, right) = snapshot.counts, (snapshot.id_of(word) for word in ("thank", "you"))
    plain = np.log(counts.near[left, right] * counts.frequency.sum() / counts.frequency[left] / counts.frequency[right])
    lifts = near_lifts(LanguageModel.of(snapshot), np.array([left, -1], np.int32), np.array([right, right], np.int32))
    assert lifts.tolist() == pytest.approx([plain, 0], abs=0.01)
