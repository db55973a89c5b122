import numpy as np

from state import skipgram
from state.embeddings import Embeddings
from state.keys import keys_of
from state.simd import DIMENSIONS
from state.tokenizer import tokenize
from tests.harness import made_up_posts


def cosine(embeddings, a, b):
    x, y = embeddings.vectors(keys_of([a, b]))
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def learn(embeddings, posts, threads=1):
    for start in range(0, len(posts), 500):
        embeddings.learn(tokenize(posts[start : start + 500]), threads)
    return embeddings


def test_windows_stay_inside_a_post_and_subsampling_has_its_rate():
    rows, offsets = np.tile(np.array([0, 1, -1, 1], np.int32), 5000), np.arange(0, 20001, 4)
    targets, windows = skipgram.plan(rows, offsets, np.array([10.0, 100_000.0]), 1e6, np.array([1], np.int32), 7)
    assert np.count_nonzero(targets[:, 0] == 0) == 5000
    assert abs(np.count_nonzero(targets[:, 0] == 1) / 10_000 - 0.11) < 0.01
    assert abs(np.count_nonzero(np.diff(np.flatnonzero(targets[:, 0] == 0)) == 3) / 5000 - 0.11**2) < 0.005
    post_of = np.cumsum(targets[:, 0] == 0)
    assert (post_of[windows[:, 0]] == post_of).all() and (post_of[windows[:, 1] - 1] == post_of).all()


def test_like_words_end_up_close_on_any_number_of_threads():
    for threads in (1, 2):
        embeddings = learn(Embeddings(1000, seed=0), made_up_posts(30_000), threads)
        assert cosine(embeddings, "tomorrow", "2mrw") > 0.8 > 0.6 > cosine(embeddings, "tomorrow", "pizza")


def test_the_same_seed_gives_the_same_vectors():
    first, second = (learn(Embeddings(1000, seed=3), made_up_posts(2000)).weights for _ in range(2))
    assert first.any() and (first == second).all()


def test_an_old_model_still_adapts():
    old = learn(Embeddings(1000, seed=0), made_up_posts(20_000)).checkpoint()
    embeddings = Embeddings(1000, seed=0)
    embeddings.restore(old | {"frequency": old["frequency"] * 1000})
    learn(embeddings, [post.replace("soup", "-").replace("2mrw", "soup") for post in made_up_posts(200_000, seed=1)])
    assert cosine(embeddings, "soup", "tomorrow") > cosine(embeddings, "soup", "pizza")


def test_at_capacity_rare_words_make_way_for_new_ones():
    embeddings = learn(Embeddings(200, seed=0), made_up_posts(30_000, rare_words=5000))
    learn(embeddings, ["see you newcomer"] * 50)
    assert embeddings.vectors(keys_of(["tomorrow", "newcomer"])).any(axis=1).all()
    assert len(embeddings.checkpoint()["keys"]) == 200 and len(embeddings.checkpoint()["counted"]) < 2000


def test_merging_keeps_separate_moves_and_does_not_double_a_shared_one():
    axes, rows = np.eye(DIMENSIONS, dtype=np.float32), np.zeros(1, np.int32)
    mine, theirs = np.array([[axes[0], axes[0]]]), np.array([[axes[1], axes[0]]])
    skipgram.merge(mine, np.zeros_like(mine), rows, rows, theirs)
    np.testing.assert_allclose(mine[0], [axes[0] + axes[1], axes[0]])
