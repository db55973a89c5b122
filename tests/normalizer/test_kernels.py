"""The normalizer's kernels against plain oracles."""

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from normalizer.context import network
from normalizer.forest import Feature, Forest, record_of
from normalizer.language import Language
from normalizer.language_model import LanguageModel, near_lifts
from normalizer.spelling import channel, forms
from normalizer.spelling.letter_model import letter_costs, spelling_costs
from normalizer.training.network import train_network
from state.model import Model
from state.text.characters import Characters
from tests.harness import made_up_posts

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
    costs = channel.learn_costs(
        [(stem + "in", stem + "ing") for stem in ("go", "runn", "walk", "see", "eat", "talk")], Language.of("en")
    )
    usual, unusual = (distances(points(written), points("hoping"), costs)[1] for written in ("hopin", "hopig"))
    assert usual + 1 < unusual


def test_a_slip_to_the_next_key_costs_less_than_one_to_a_far_key():
    costs = channel.learn_costs([("hoping", "hoping")] * 2000, Language.of("en"))
    near, far = (distances(points(written), points("hoping"), costs)[1] for written in ("hopong", "hopzng"))
    assert near + 2 < far < 9


def test_reduced_forms():
    reduced = forms.forms_of(["Gr8'ééz"], {"8": "ate"})
    text, bounds = "".join(map(chr, reduced.points)), reduced.bounds[0]
    assert [text[bounds[i] : bounds[i + 1]] for i in range(4)] == ["gr8'ééz", "grateeez", "gratez", "grts"]


def test_the_forest_predicts_as_lightgbm_does():
    random = np.random.default_rng(0)
    rows = random.normal(size=(999, 3)).round(1).astype(np.float32)
    targets = (rows[:, 0] * rows[:, 1] + random.normal(size=999) > 0).astype(float)
    features = dict.fromkeys("abc", Feature(""))
    records, options = rows.view(record_of(features)).ravel(), {"num_iterations": 30, "max_depth": 4, "num_leaves": 9}
    forest = Forest.fit(records, features, targets, np.ones(999), 0.0, options | {"learning_rate": 0.25})
    parameters = options | {"objective": "cross_entropy", "verbosity": -1, "learning_rate": 0.25, "num_threads": 1}
    oracle = lightgbm.train(parameters, lightgbm.Dataset(rows, targets, init_score=np.zeros(999)))
    # A stored forest finds its features by name, wherever they now stand.
    reordered = np.ascontiguousarray(rows[:, ::-1]).view(record_of(dict.fromkeys("cba", Feature("")))).ravel()
    stored = Forest.from_arrays(forest.to_arrays(), reordered.dtype)
    np.testing.assert_allclose(stored.log_odds(reordered, 0), oracle.predict(rows, raw_score=True), atol=1e-5)
    screened = oracle.predict(rows, raw_score=True, num_iteration=16) - 5
    expected = np.where(screened > -4.5, oracle.predict(rows, raw_score=True) - 5, screened)
    np.testing.assert_allclose(stored.log_odds(reordered, -5), expected, atol=1e-5)


def test_a_common_pair_has_its_plain_mutual_information(starter):
    snapshot = starter.snapshot
    counts, (left, right) = snapshot.counts, (snapshot.id_of(word) for word in ("thank", "you"))
    plain = np.log(counts.near[left, right] * counts.frequency.sum() / counts.frequency[left] / counts.frequency[right])
    lifts = near_lifts(
        LanguageModel.of(snapshot), np.array([left, -1], np.int32), np.array([right, right], np.int32), 2
    )
    assert lifts.tolist() == pytest.approx([plain, 0], abs=0.01)


def test_the_letter_model_is_a_distribution_that_prefers_what_it_saw():
    letters = Characters.of(["thing", "think", "sing", "ring"] * 20)
    costs = letter_costs(letters.folded, letters.offsets, np.arange(80))
    np.testing.assert_allclose(np.exp(-costs).reshape(-1, 32).sum(axis=1), 1, atol=1e-4)
    seen, alike, unlike = spelling_costs(costs, forms.forms_of(["thing", "rink", "gnht"], {}))
    assert seen < alike < unlike


@njit
def gap_lifts(weights, around, words):
    hidden, rows = np.empty(network.WIDTH, np.float32), np.empty(network.ACTIVE_ROWS, np.int64)
    network.read_gap(weights, around, rows, hidden)
    return rows, [network.gap_lift(weights, hidden, word) for word in words]


def test_the_network_learns_what_fills_a_gap_and_its_kernel_matches_numpy(learned_once):
    snapshot = Model(learned_once).snapshot()
    weights = train_network(made_up_posts(30_000), snapshot.counts).weights_for(snapshot.counts.keys)
    context, fillers = "<edge> <edge> <edge> the is so great today", "soup tomorrow they"
    around, words = (weights.ids[[snapshot.id_of(word) for word in text.split()]] for text in (context, fillers))
    rows, lifts = gap_lifts(weights, around, words)
    hidden = np.maximum(weights.input_scales[rows] @ weights.inputs[rows], 0)
    np.testing.assert_allclose(lifts, weights.outputs[words] @ hidden + weights.biases[words], atol=1e-3)
    assert lifts[0] > 1 and max(lifts[1:]) < -2
