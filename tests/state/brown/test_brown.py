from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

from state import brown
from state.brown import exchange, tree
from state.counting.counts import Tally
from state.text.tokenizer import tokenize
from tests.harness import made_up_posts


def plain_information(counts, groups):
    joint = np.array([[counts[np.ix_(a, b)].sum() for b in groups] for a in groups]) / counts.sum()
    independent, seen = np.outer(joint.sum(1), joint.sum(0)), joint > 0
    return (joint[seen] * np.log2(joint[seen] / independent[seen])).sum()


def groups_of(classes):
    return [np.flatnonzero(classes == label) for label in np.unique(classes)]


def random_counts(size, seed):
    random = np.random.default_rng(seed)
    return random.integers(1, 400, (size, size)) * (random.random((size, size)) < 0.45)


def test_mutual_information_matches_its_definition():
    counts, classes = random_counts(30, 0) * 10**6, np.arange(30, dtype=np.int32) % 7
    pairs = brown.class_pairs(csr_array(counts), classes, 7)
    assert brown.mutual_information(pairs) == pytest.approx(plain_information(counts, groups_of(classes)), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_each_merge_is_the_one_that_loses_least(seed):
    counts, groups = random_counts(14, seed), {node: [node] for node in range(14)}

    def after(pair):
        rest = [group for node, group in groups.items() if node not in pair]
        return plain_information(counts, [*rest, groups[pair[0]] + groups[pair[1]]])

    for node, pair in enumerate(tree.merges(counts.astype(float)).tolist(), 14):
        assert after(pair) == pytest.approx(max(map(after, combinations(groups, 2))), abs=1e-9)
        groups[node] = groups.pop(pair[0]) + groups.pop(pair[1])


@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_makes_the_moves_of_a_plain_search(seed):
    counts, classes = random_counts(24, seed), np.arange(24, dtype=np.int32) % 4
    expected = classes.copy()
    for word in range(24):
        if np.count_nonzero(expected == expected[word]) > 1:
            trials = [np.where(np.arange(24) == word, label, expected) for label in range(4)]
            expected = max(trials, key=lambda trial: plain_information(counts, groups_of(trial)))
    tables = [csr_array(counts), csr_array(counts.T)]
    pairs = brown.class_pairs(tables[0], classes, 5)
    exchange.sweep(*((table.indptr, table.indices, table.data) for table in tables), np.arange(24), classes, pairs)
    assert classes.tolist() == expected.tolist()
    assert (pairs == brown.class_pairs(tables[0], classes, 5)).all()


def test_planted_classes_are_found_and_a_warm_start_keeps_them():
    truth = np.arange(120) % 6
    counts = csr_array(np.random.default_rng(0).poisson(20 * np.roll(np.eye(6), 1, axis=1)[np.ix_(truth, truth)] + 0.2))
    cold = brown.cluster(counts, 6)
    assert len(set(zip(truth, cold.classes, strict=True))) == 6
    assert (brown.cluster(counts, 6, np.where(np.arange(120) < 100, cold.classes, -1)).classes == cold.classes).all()


@pytest.mark.parametrize(("words", "size"), [(60, 2), (60, 25), (5, 25)])
def test_paths_form_a_full_binary_tree(words, size):
    clusters = brown.cluster(csr_array(random_counts(words, 1)), size, np.arange(words) % 40)
    assert len(set(clusters.classes)) == len(clusters.paths) == min(words, size)
    assert sum(0.5 ** len(path) for path in clusters.paths) == 1
    assert not any(b.startswith(a) or a.startswith(b) for a, b in combinations(clusters.paths, 2))


def test_a_few_new_posts_keep_the_tree_and_place_new_words_and_many_rebuild_it():
    tally = Tally()
    tally.add(tokenize(made_up_posts(4000)))
    before = tally.counts().most_frequent(1000, 5)
    tally.add(tokenize([post.replace("soup", "stew") for post in made_up_posts(300, seed=1)]))
    after, first = tally.counts().most_frequent(1000, 5), brown.cluster(before.near, 20)
    followed, words = brown.follow(after, 20, before, first, 300), after.words.tolist()
    assert followed.paths is first.paths and followed.age == pytest.approx(300 / 4301)
    assert followed.classes[words.index("stew")] == followed.classes[words.index("soup")]
    stored = brown.Clusters.from_arrays(followed.to_arrays())
    assert brown.follow(after, 20, after, stored, 300).age > followed.age
    assert brown.follow(after, 20, after, stored, 1000).age == 0
    assert len(brown.follow(after, 12, after, stored, 0).paths) == 12
