from collections import Counter

import numpy as np

from state import archive, refresh
from state.commit import Pending
from state.counting import counts, phrase_sampler
from state.counting.counts import Counts, Tally
from state.counting.phrase_sampler import PhraseSampler
from state.counting.phrases import CONTEXTS
from state.model import Model
from state.text.keys import keys_of
from state.text.tokenizer import EDGE, tokenize
from state.word2vec.online import Embeddings
from stream.learning import lifecycle
from tests.harness import made_up_posts


def counted(posts, sampler=None):
    tally = Tally(sampler or PhraseSampler())
    tally.add(tokenize(posts))
    return tally.counts()


def rows_of(total):
    spelled = dict(zip(total.keys.tolist(), total.words, strict=True))
    return {" ".join(spelled[key] for key in keys if key): row for row, keys in enumerate(total.phrases.words.tolist())}


def uses_of(total):
    return {phrase: total.phrases.uses[row] for phrase, row in rows_of(total).items()}


def test_a_phrase_is_counted_from_its_second_use_if_an_unknown_word_has_its_initials():
    posts = ["tbh", "ilu", "the"] * 3 + ["to be honest", "i love you", "try harder everyone", "not so fast"] * 9
    uses = uses_of(counted([*posts, "tall big house", *["to be, honest"] * 5], PhraseSampler(keys_of(["the"]))))
    assert {phrase: count for phrase, count in uses.items() if phrase.count(" ") > 1} == {
        "to be honest": 8,
        "i love you": 8,
    }
    assert uses["so fast"] == uses["be honest"] == 8 and "tall big" not in uses


def test_stored_and_added_neighbours_equal_a_plain_count():
    posts, sampler = made_up_posts(60), PhraseSampler()
    parts = [counted(posts[start : start + 20], sampler) for start in range(0, 60, 20)]
    total = counts.total(Counts.from_arrays(archive.unpack(archive.pack(part.to_arrays()))) for part in parts)
    assert len(rows_of(total)) > 20
    runs = [[EDGE, *post.lower().split(), EDGE] for post in posts]
    for phrase, row in rows_of(total).items():
        words = phrase.split()
        if len(words) == 2:
            uses = [(run[i - 1], run[i + 2]) for run in runs for i in range(len(run)) if run[i : i + 2] == words]
            plain = Counter(cell for use in uses[1:] for cell in (keys_of(use) % CONTEXTS + [0, CONTEXTS]).tolist())
            assert dict(total.phrases.neighbours[[row]].todok().items()) == {(0, cell): n for cell, n in plain.items()}


def test_the_sampled_count_of_a_common_phrase_is_close(monkeypatch):
    monkeypatch.setattr(phrase_sampler, "_HALF_LIFE", 150_000)
    monkeypatch.setattr(phrase_sampler, "_EARLY_TOKENS", 100_000)
    sampler = PhraseSampler()
    total = counts.total(counted(["right now"] * 20_000, sampler) for _ in range(15))
    assert abs(uses_of(total)["right now"] - 300_000) < 6000


def test_a_phrase_goes_with_any_of_its_words():
    total = counted(["right now", "right here"] * 5)
    assert uses_of(total.select(np.flatnonzero(total.words != "now"))) == {"right here": 4}


def test_phrases_are_committed_and_kept_within_the_cap(tmp_path):
    model = Model(tmp_path)
    lifecycle.prepare(model, True, max_cells=1500)
    pending = Pending(model.manifest(), PhraseSampler())
    pending.advance({"test": (None, "end")})
    pending.add(tokenize(made_up_posts(3000)), np.full(3000, np.nan))
    pending.commit(model, Embeddings(16))
    assert model.window_counts().phrases.neighbours.nnz > 300
    refresh.compact(model, model.manifest())
    assert 0 < model.window_counts().phrases.neighbours.nnz <= 300
