import numpy as np
import pytest

from state.jit.simd import DIMENSIONS
from state.text.keys import keys_of
from state.text.tokenizer import tokenize
from state.word2vec import kernels, merging
from state.word2vec.online import Embeddings
from state.word2vec.vocabulary import Vocabulary
from tests.harness import made_up_posts


def cosine(embeddings, a, b):
    x, y = embeddings.vectors(keys_of([a, b]))
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def learn(embeddings, posts, threads=1, size=500):
    for start in range(0, len(posts), size):
        embeddings.learn(tokenize(posts[start : start + size]), threads)
    return embeddings


def test_windows_stay_inside_a_post_and_subsampling_has_its_rate():
    vocabulary = Vocabulary(2)
    ids = vocabulary.ids_of(np.tile([5, 6, 7, 6], 5000))
    vocabulary.words[:3] = [(10, 0, 0), (100_000, 0, 1), (2, 0, -1)]
    targets, windows = kernels.plan(ids, np.arange(0, 20001, 4), vocabulary.words, 1e6, np.array([1], np.int32), 7)
    assert np.count_nonzero(targets[:, 0] == 0) == 5000
    assert abs(np.count_nonzero(targets[:, 0] == 1) / 10_000 - 0.11) < 0.01
    assert abs(np.count_nonzero(np.diff(np.flatnonzero(targets[:, 0] == 0)) == 3) / 5000 - 0.11**2) < 0.005
    post_of = np.cumsum(targets[:, 0] == 0)
    assert (post_of[windows[:, 0]] == post_of).all() and (post_of[windows[:, 1] - 1] == post_of).all()


def test_like_words_end_up_close_on_any_number_of_threads():
    for threads in (1, 2, 4):
        embeddings = learn(Embeddings(1000, seed=0), made_up_posts(80_000), threads, size=8000)
        assert cosine(embeddings, "tomorrow", "2mrw") > 0.8 > 0.6 > cosine(embeddings, "tomorrow", "pizza")


def test_the_same_seed_gives_the_same_vectors():
    first, second = (learn(Embeddings(1000, seed=3), made_up_posts(2000)).weights for _ in range(2))
    assert first.any() and (first == second).all()


def test_an_old_model_still_adapts():
    old = learn(Embeddings(1000, seed=0), made_up_posts(20_000)).checkpoint()
    embeddings = Embeddings(1000, seed=0)
    embeddings.absorb(old | {"frequency": old["frequency"] * 1000}, is_checkpoint=True)
    learn(embeddings, [post.replace("soup", "-").replace("2mrw", "soup") for post in made_up_posts(200_000, seed=1)])
    assert cosine(embeddings, "soup", "tomorrow") > cosine(embeddings, "soup", "pizza")


def test_at_capacity_rare_words_make_way_for_new_ones():
    embeddings = learn(Embeddings(200, seed=0), made_up_posts(30_000, rare_words=5000))
    learn(embeddings, ["see you newcomer"] * 50)
    assert embeddings.vectors(keys_of(["tomorrow", "newcomer"])).any(axis=1).all()
    assert len(embeddings.checkpoint()["keys"]) == 200 and len(embeddings.checkpoint()["counted"]) < 2000


def test_negatives_come_in_proportion_and_well_mixed():
    frequency = np.array([16.0, 1, 81, 0, 256])
    table, expected = kernels.noise_table(frequency, 14), frequency**0.75 / 100
    np.testing.assert_allclose(np.bincount(table) / len(table), expected, atol=1e-4)
    np.testing.assert_allclose(np.bincount(table[777:977]) / 200, expected, atol=0.02)


def test_merging_matches_its_formula_in_the_curvature_s_own_basis():
    random = np.random.default_rng(0)
    basis = np.linalg.qr(random.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    steep = np.append(2.0 ** -np.arange(8), np.full(DIMENSIONS - 8, 0.001))
    axes, values = (np.array([part] * 2, np.float32, order="C") for part in (basis.T[:8], steep[:9]))
    base, mine, theirs = random.normal(size=(3, 50, 2, DIMENSIONS)).astype(np.float32)
    rate_sums = np.exp(random.normal(size=(2, 50, 2)) * 3).astype(np.float32)
    rate_sums[0, 0], mine[0], theirs[1] = 0, base[0], base[1]
    a, b = 1.5 * rate_sums[..., None] * steep
    shares = (a + b) / (1 + a + b) / (a / (1 + a) + b / (1 + b))
    expected = base + ((mine + theirs - 2 * base) @ basis * shares) @ basis.T
    expected[0], expected[1] = theirs[0], mine[1]  # A row that only one copy moved is that copy's.
    merging.merge(mine, np.arange(50, dtype=np.int32), base, theirs, *rate_sums, merging.Curvature(axes, values))
    np.testing.assert_allclose(mine, expected, atol=1e-4)


def test_the_curvature_is_the_other_side_s_covariance():
    random, spread = np.random.default_rng(0), np.append(3.0 ** -np.arange(8), np.full(DIMENSIONS - 8, 1e-4))
    basis = np.linalg.qr(random.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    sample = (random.normal(size=(512, 2, DIMENSIONS)) * np.sqrt(spread) * [[1], [2]] @ basis).astype(np.float32)
    for side, (axes, values) in enumerate(zip(*merging.Curvature.of(sample), strict=True)):
        exact, vectors = np.linalg.eigh(np.cov(sample[:, 1 - side].T, bias=True))
        np.testing.assert_allclose(values[:5], exact[::-1][:5], rtol=0.03)
        assert values[8] == pytest.approx(exact[:-8].mean(), rel=0.05) and abs(axes[0] @ vectors[:, -1]) > 0.99
        np.testing.assert_allclose(axes @ axes.T, np.eye(8), atol=1e-4)


def test_copies_that_train_apart_and_merge_learn_what_one_would():
    posts, copies, log = made_up_posts(48_000), [Embeddings(1000, seed) for seed in range(4)], []
    for turn, start in enumerate(range(0, len(posts), 4000)):
        copy = learn(copies[turn % 4], posts[start : start + 4000])
        for changes in log[max(0, turn - 3) :]:
            copy.absorb(changes)
        log.append(copy.changes())
        copy.mark_shared()
    assert cosine(copy, "tomorrow", "2mrw") > 0.8 > 0.6 > cosine(copy, "tomorrow", "pizza")
    # Adding the copies' moves would make the vectors several times too long.
    merged, alone = (np.linalg.norm(one.weights) for one in (copy, learn(Embeddings(1000), posts)))
    assert 0.7 < merged / alone < 1.3
