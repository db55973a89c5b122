import subprocess

import numpy as np
import pytest
import redis

from normalizer import Normalizer, Review, forgetting
from state.decisions import InvalidDecision
from state.errors import Superseded
from state.model import Model
from state.refresh import Stopwatch
from state.text.keys import keys_of
from stream.learning.refresher import refresh_once
from tests.harness import BRISK, EXACT, bigrams_of, eventually, made_up_posts, posts_in, stored_bigrams, tmrw


def holders(model, word):
    """The kinds of blob that spell the word or hold its key. A decision to forget it keeps the key alone."""
    keys = keys_of([word, f"{word}'s", f"#{word}"])

    def read(manifest):
        return {
            blob.partition("-")[0]
            for blob in manifest.blobs() - {manifest.forgotten}
            for array in model.read(blob).values()
            if word.encode() in array.tobytes().lower() or (array.dtype == np.int64 and np.isin(array, keys).any())
        }

    return model.consistently(read)


def entries(snapshot):
    """The paths and vectors of the words that are not to be forgotten."""
    return [entry for entry in (*snapshot.path_entries(), *snapshot.vector_entries()) if "zorblax" not in entry[0]]


def test_a_word_leaves_everything_beside_a_running_learner(location, processes):
    model, sent = Model(location), []
    learner = processes.start("learn", "-", "--model", location, "--lsa", *EXACT, *BRISK, stdin=subprocess.PIPE)

    def send(seed):
        secret = ("zorblax", "zorblax's", "#zorblax", "zorblax")
        posts = [f"{post} {secret[n % 4]} ok" for n, post in enumerate(made_up_posts(600, seed))]
        learner.stdin.write("".join(f"{post}\n" for post in posts).encode())
        learner.stdin.flush()
        sent.extend(posts)

    def settle():
        def is_settled():
            assert learner.poll() is None, learner.output()
            return posts_in(location) == len(sent) and model.manifest().is_fresh

        eventually(is_settled)

    for seed in range(2):
        send(seed)
        settle()
    Review(model).pin("zb", "the Zorblax")
    assert {"slice", "bags", "counts", "epoch", "decisions"} <= holders(model, "zorblax")
    assert {"checkpoint", "rows"} & holders(model, "zorblax")
    before = {version.number: entries(model.snapshot_of(version)) for version in model.manifest().versions}
    send(3)
    assert "zorblax" not in tmrw("review", "forget", "Zorblax", "--model", location).lower()
    assert holders(model, "zorblax") == set()
    if model.store.shared:
        client = redis.Redis.from_url(location)
        assert [client.hexists("tmrw:vectors", word) for word in ("zorblax", "ok")] == [False, True]
    for version in model.manifest().versions:
        snapshot = model.snapshot_of(version)
        assert before.get(version.number, entries(snapshot)) == entries(snapshot)
        assert len(snapshot.lsa.scales) == len(snapshot.svd.scales) == len(snapshot.counts.keys) == version.vocabulary
    send(4)
    settle()
    assert holders(model, "zorblax") == set()
    assert stored_bigrams(location) == {
        pair: n for pair, n in bigrams_of(sent).items() if "zorblax" not in "".join(pair)
    }
    with pytest.raises(InvalidDecision, match="forgotten"):
        Review(model).protect("zorblax")
    Review(model).undo()
    send(5)
    settle()
    assert model.snapshot().counts.frequency[model.snapshot().id_of("zorblax")] == 300


def test_a_refresh_that_read_the_word_earlier_is_not_published(small_model):
    model = Model(small_model)

    def forget_late(stage):
        if stage == "publish":
            Review(model).forget("neighbour")

    with pytest.raises(Superseded):
        refresh_once(model, model.manifest(), Stopwatch(forget_late))
    assert holders(model, "neighbour") == set()


def test_a_word_is_neither_read_nor_written_even_before_it_is_purged(small_model, monkeypatch):
    monkeypatch.setattr(forgetting, "purge", lambda model: None)
    for word in ("tomorrow", "tomorow"):
        assert Normalizer.load(small_model).normalize("see you tomorow").edits
        Review(small_model).forget(word)
        normalizer = Normalizer.load(small_model)
        assert normalizer.normalize("see you tomorow").edits == normalizer.standard_forms("tomorow") == []
        Review(small_model).undo()


@pytest.mark.parametrize("word", ["two words", "@handle", "<edge>"])
def test_only_stored_words_can_be_forgotten(small_model, word):
    with pytest.raises(InvalidDecision):
        Review(small_model).forget(word)
