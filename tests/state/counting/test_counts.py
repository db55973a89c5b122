import math
import time
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from state import archive, refresh
from state.commit import Pending
from state.counting import counts, ppmi
from state.counting.counts import Counts, Tally
from state.errors import TmrwError
from state.model import Model
from state.settings import Weighting
from state.text.repeats import RepeatFilter
from state.text.tokenizer import EDGE, tokenize
from state.window import Window
from state.word2vec.online import Embeddings
from stream.learning import lifecycle
from tests.harness import bigrams_of, cells_of, made_up_posts, stored_bigrams

POSTS = st.lists(st.lists(st.sampled_from(["a", "b", "c", "dd", "é", "語"]), max_size=6).map(" ".join), max_size=8)


def counted(posts):
    tally = Tally()
    tally.add(tokenize(posts))
    return tally.counts()


def plain_pairs(posts, gap):
    runs = [[EDGE, *post.split(), EDGE] for post in posts if post]
    return Counter(pair for run in runs for pair in zip(run, run[gap:], strict=False))


@given(st.lists(POSTS, max_size=5))
def test_stored_and_added_counts_equal_a_plain_count(batches):
    total = counts.total(
        Counts.from_arrays(archive.unpack(archive.pack(counted(batch).to_arrays()))) for batch in batches
    )
    posts = [post for batch in batches for post in batch]
    for result in (total, total.most_frequent(100, 0)):
        assert cells_of(result.near, result.words, without=()) == plain_pairs(posts, 1)
        assert cells_of(result.far, result.words, without=()) == plain_pairs(posts, 2)
        uses = {word: count for word, count in zip(result.words, result.frequency, strict=True) if word != EDGE}
        assert uses == Counter(" ".join(posts).split())


def test_counts_go_past_32_bits():
    total = counted(["a b"])
    for _ in range(40):
        total += total
    assert cells_of(Counts.from_arrays(total.to_arrays()).near, total.words) == {("a", "b"): 2**40}


@pytest.mark.parametrize(
    "weighting", [Weighting(), Weighting(ramp=True, count_cap=20, ignore_commonest=3, context_smoothing=1, shift=2)]
)
def test_ppmi_matches_its_definition(weighting):
    posts = made_up_posts(300)
    vocabulary = counted(posts).most_frequent(1000, 1)
    ids, cells = {word: i for i, word in enumerate(vocabulary.words)}, Counter()
    for gap in (1, 2):
        for (left, right), count in plain_pairs(posts, gap).items():
            count = min(count, weighting.count_cap or count) / (gap if weighting.ramp else 1)
            cells[ids[left], ppmi.POSITIONS.index(gap) * len(ids) + ids[right]] += count
            cells[ids[right], ppmi.POSITIONS.index(-gap) * len(ids) + ids[left]] += count
    cells = {cell: count for cell, count in cells.items() if cell[1] % len(ids) >= weighting.ignore_commonest}
    rows, columns, power = Counter(), Counter(), weighting.context_smoothing
    for (row, column), count in cells.items():
        rows[row] += count
        columns[column] += count
    expected, whole = np.zeros((len(ids), 4 * len(ids))), sum(count**power for count in columns.values())
    for (row, column), count in cells.items():
        expected[row, column] = max(
            0, math.log(count / rows[row] / (columns[column] ** power / whole) / weighting.shift)
        )
    np.testing.assert_allclose(ppmi.ppmi(vocabulary, weighting).toarray(), expected, atol=1e-5)


@pytest.fixture
def window_model(tmp_path):
    """Makes a model, and gives a function that commits posts to it and returns the window's bigrams."""

    def make(window, **settings):
        model = Model(tmp_path)
        lifecycle.prepare(model, True, window=Window.parse(window), **settings)

        def commit(posts, times=math.nan):
            pending = Pending(model.manifest())
            pending.advance({"test": (pending.base.positions.get("test"), str(pending.base.posts + len(posts)))})
            pending.add(tokenize(posts), np.full(len(posts), times))
            pending.commit(model, Embeddings(16))
            return stored_bigrams(tmp_path)

        return commit

    return make


@pytest.mark.parametrize("step", [7, 100, 1000])
def test_a_window_of_posts_holds_exactly_its_last_buckets(window_model, tmp_path, step):
    posts, commit = made_up_posts(1000, rare_words=500), window_model("200")
    for end in range(step, 1001, step):
        held = commit(posts[end - step : end])
        oldest = max(0, ((end - 1) // 20 - 9) * 20)
        assert held == bigrams_of(posts[oldest:end])
    refresh.compact(Model(tmp_path), Model(tmp_path).manifest())
    assert stored_bigrams(tmp_path) == held and len(Model(tmp_path).manifest().slices) == 10


def test_a_window_of_time_expires_and_a_post_on_an_edge_counts_once(window_model):
    commit, start = window_model("100s"), 1_500_000_000
    assert commit(["old post"] * 5 + ["edge post"] * 5, [start + 9.999] * 5 + [start + 10] * 5) == {
        ("old", "post"): 5,
        ("edge", "post"): 5,
    }
    assert commit(["new post"] * 5, start + 100) == {("edge", "post"): 5, ("new", "post"): 5}
    assert commit(["new post"] * 5, start + 110) == {("new", "post"): 10}


@pytest.mark.parametrize("stray", [math.nan, 0, 1e9, 1.6e9, pytest.param(time.time() + 1e6, id="soon"), 1e11])
def test_a_stray_time_empties_nothing(window_model, stray):
    commit = window_model("1h")
    commit(["kept post"] * 50, 1.5e9)
    commit(["stray post"], stray)
    assert commit(["kept post"] * 50, 1.5e9 + 60)["kept", "post"] == 100


@pytest.mark.parametrize("posts_a_commit", [5000, 500])
def test_at_the_cap_rare_cells_go_and_common_ones_stay_exact(window_model, tmp_path, posts_a_commit):
    posts, commit = made_up_posts(5000, rare_words=4000), window_model("100000", max_cells=2400)
    for start in range(0, len(posts), posts_a_commit):
        commit(posts[start : start + posts_a_commit])
    model = Model(tmp_path)
    refresh.compact(model, model.manifest())
    assert sum(part.cells for part in model.manifest().slices) <= 2400
    assert stored_bigrams(tmp_path)["see", "you"] == bigrams_of(posts)["see", "you"]


def test_commits_that_pass_the_cap_only_until_they_are_joined_lose_nothing(window_model, tmp_path):
    posts, commit = made_up_posts(500), window_model("100000", max_cells=2400)
    for _ in range(12):
        commit(posts)
    model = Model(tmp_path)
    assert sum(part.cells for part in model.manifest().slices) > 2400
    refresh.compact(model, model.manifest())
    assert stored_bigrams(tmp_path) == bigrams_of(posts * 12)


@pytest.mark.parametrize(
    ("text", "window"),
    [("7d", Window(604800, "seconds")), (" 90M", Window(5400, "seconds")), ("1,000", Window(1000, "posts"))],
)
def test_window_spellings(text, window):
    assert Window.parse(text) == window


@pytest.mark.parametrize("text", ["", "0", "-5", "7 years", "1.5"])
def test_a_bad_window_is_refused(text):
    with pytest.raises(TmrwError, match="not a window"):
        Window.parse(text)


def test_retweets_and_copies_are_filtered():
    posts = ["win a prize now", "RT @ann: Win a PRIZE now http://a.example", "@bo win a prize now", "win a medal now"]
    assert RepeatFilter().fresh(tokenize(posts)).tolist() == [True, False, False, True]
    assert RepeatFilter().fresh(tokenize([f"win a prize now #{n} {n}" for n in range(5000)])).sum() == 20
