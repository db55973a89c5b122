"""The commit point and the snapshots, alike in a folder and in Redis."""

import errno
import gc
import json
import os
from pathlib import Path

import numpy as np
import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from normalizer import Normalizer
from state import archive
from state.commit import Pending
from state.counting.counts import Counts
from state.errors import CorruptData, StoreUnavailable, Superseded, TmrwError
from state.model import Model
from state.refresh import Stopwatch
from state.snapshot import Snapshot
from state.storage.manifest import KEPT_VERSIONS, Manifest
from state.text.keys import keys_of
from state.text.tokenizer import tokenize
from state.window import Window
from state.word2vec.online import Embeddings
from stream.learning import lifecycle
from stream.learning.refresher import refresh_once
from tests.harness import bigrams_of, made_up_posts, stored_bigrams, tmrw

POSTS = made_up_posts(1500)


@pytest.fixture
def model(location):
    model = Model(location)
    with model.store.writing():
        lifecycle.prepare(model, from_scratch=True, clusters=10)
        yield model


def read(model, start, end, embeddings=None):
    """What a learner holds after reading these posts, and its commit."""
    pending, embeddings, tokens = Pending(model.manifest()), embeddings or Embeddings(500), tokenize(POSTS[start:end])
    pending.advance({"partition": (str(start) if start else None, str(end))})
    pending.add(tokens, np.full(end - start, np.nan))
    embeddings.learn(tokens)
    return lambda: pending.commit(model, embeddings)


def refresh(model):
    refresh_once(model, model.manifest(), Stopwatch())


def stored_blobs(location):
    if "://" in location:
        return {key.decode().rpartition(":")[2] for key in redis.from_url(location).keys("tmrw:blob:*")}
    return {path.stem for path in Path(location).glob("*.tmrw")}


def test_a_zombie_cannot_count_twice(model, location):
    zombie = read(model, 0, 300)
    read(model, 0, 500)()
    with pytest.raises(Superseded):
        zombie()
    assert stored_bigrams(location) == bigrams_of(POSTS[:500])
    assert stored_blobs(location) == model.manifest().blobs()


@pytest.mark.parametrize("went_through", [False, True])
def test_a_commit_whose_answer_was_lost_can_be_repeated(model, location, monkeypatch, went_through):
    commit, swap = read(model, 0, 500), model.store.swap

    def cut_off(change):
        if went_through:
            swap(change)
        raise StoreUnavailable("cut off")

    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable):
        patch.setattr(model.store, "swap", cut_off)
        commit()
    commit()
    assert stored_bigrams(location) == bigrams_of(POSTS[:500]) and model.manifest().posts == 500


def test_old_versions_are_removed_and_a_stale_refresher_is_fenced(model, location):
    for step in range(5):
        read(model, 300 * step, 300 * step + 300)()
        refresh(model)
    stale = model.manifest()
    assert [version.number for version in stale.versions] == list(range(6 - KEPT_VERSIONS, 6))
    refresh(model)
    with pytest.raises(Superseded):
        refresh_once(model, stale, Stopwatch())
    assert stored_blobs(location) == model.manifest().blobs()
    assert stored_bigrams(location) == bigrams_of(POSTS)


def test_a_refresh_ends_although_buckets_expire_under_it(model, location):
    lifecycle.prepare(model, from_scratch=True, window=Window(1000, "posts"))
    read(model, 0, 1000)()
    begun = model.manifest()
    read(model, 1000, 1300)()
    refresh_once(model, begun, Stopwatch())
    counts = model.snapshot().counts
    see, you = (counts.words.tolist().index(word) for word in ("see", "you"))
    assert counts.posts == 700 and counts.near[see, you] == bigrams_of(POSTS[300:1000])["see", "you"]


def test_learners_keep_the_log_short_with_no_refresher_and_lose_no_rows(model, location):
    learners, keys = [Embeddings(500, seed) for seed in range(2)], keys_of(["tomorrow", "pizza"])
    pendings = [Pending(model.manifest()) for _ in learners]
    for turn in range(14):
        tokens, pending = tokenize(POSTS[100 * turn : 100 * turn + 100]), pendings[turn % 2]
        pending.advance({f"partition {turn}": (None, "1")})
        pending.add(tokens, np.full(100, np.nan))
        learners[turn % 2].learn(tokens)
        pending.commit(model, learners[turn % 2])
        pendings[turn % 2] = pending.following(model.manifest())
        assert len(model.manifest().log) <= 2
    restored = Embeddings(500)
    model.catch_up(restored, None, model.manifest())
    for vectors in (model.vectors(keys), restored.vectors(keys)):
        np.testing.assert_allclose(vectors, learners[1].vectors(keys), atol=0.005)
    counted = restored.checkpoint()
    assert counted["frequency"].sum() == model.manifest().tokens
    assert stored_blobs(location) == model.manifest().blobs()


def test_vectors_that_are_not_finite_are_never_published(model):
    embeddings = Embeddings(500)
    read(model, 0, 500, embeddings)()
    refresh(model)
    commit = read(model, 500, 600, embeddings)
    embeddings.weights[:] = np.nan
    with pytest.raises(TmrwError, match="not finite"):
        commit()
    assert model.manifest().posts == 500 and np.isfinite(model.snapshot().skipgram[:]).all()


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    model = Model(tmp_path)
    lifecycle.prepare(model, from_scratch=True)
    read(model, 0, 200)()
    commit = read(model, 200, 500)
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable, match="No space left"):
        patch.setattr(os, "fsync", full)
        commit()
    assert (
        stored_bigrams(tmp_path) == bigrams_of(POSTS[:200]) and stored_blobs(str(tmp_path)) == model.manifest().blobs()
    )
    commit()
    assert stored_bigrams(tmp_path) == bigrams_of(POSTS[:500])


def test_any_redis_client_can_read_a_word(small_model, redis_url):
    tmrw("copy", small_model, redis_url)
    client, snapshot = redis.from_url(redis_url), Model(small_model).snapshot()
    word = snapshot.id_of("tomorrow")
    assert (np.frombuffer(client.hget("tmrw:vectors", "tomorrow"), "<f4") == snapshot.skipgram[word]).all()
    assert client.hget("tmrw:clusters", "tomorrow").decode() == snapshot.path(word)
    assert "2mrw" in [entry["variant"] for entry in json.loads(client.hget("tmrw:variants", "tomorrow"))]
    assert client.get("tmrw:version") == b"1" and client.hlen("tmrw:vectors") == len(snapshot.counts.keys)
    assert {client.ttl(key) for key in client.scan_iter()} == {-1}


def test_a_backup_restores_whole_and_overwrites_nothing(small_model, redis_url, tmp_path):
    tmrw("copy", small_model, redis_url)
    tmrw("copy", redis_url, tmp_path / "restored")
    assert replace(Model(tmp_path / "restored").manifest(), copy_id="") == Model(small_model).manifest()
    assert stored_bigrams(tmp_path / "restored") == stored_bigrams(small_model)
    assert "already" in tmrw("copy", small_model, redis_url, fails=True)


def test_a_damaged_version_is_refused_and_can_be_rolled_back(small_model):
    model = Model(small_model)
    refresh(model)
    damaged = small_model / f"{model.manifest().current.parts['lexicon']}.tmrw"
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert "tmrw rollback" in tmrw("normalize", "--model", small_model, stdin="hi", fails=True)
    tmrw("rollback", "--model", small_model)
    assert Normalizer.load(small_model).normalize("see you 2mrw").model_version == 3


ARRAYS = {"numbers": np.arange(200) ** 3, "words": archive.from_lines(["a", "é"])}


@given(st.integers(0, 2000), st.binary(max_size=4), st.integers(0, 4))
def test_a_changed_blob_is_refused_or_unharmed(place, inserted, removed):
    blob = archive.pack(ARRAYS)
    place %= len(blob)
    try:
        arrays = archive.unpack(blob[:place] + inserted + blob[place + removed :])
    except CorruptData:
        return
    assert {name: array.tolist() for name, array in arrays.items()} == {
        name: array.tolist() for name, array in ARRAYS.items()
    }


@given(st.integers(0, 400), st.binary(max_size=4))
def test_a_changed_manifest_is_read_or_refused_clearly(place, inserted):
    document = Manifest(id="a", positions={"p": "1"}).encode()
    try:
        assert isinstance(Manifest.decode(document[:place] + inserted + document[place + 1 :]), Manifest)
    except TmrwError as error:
        assert "damaged" in str(error) or "upgrade" in str(error)


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(TmrwError, match="upgrade tmrw"):
        Manifest.decode(b'{"format": 99, "id": []}')


def test_a_refresh_leaves_no_snapshot_for_the_garbage_collector(small_model):
    model = Model(small_model)
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(found, Snapshot | Counts) for found in gc.get_objects())
        refresh_once(model, model.manifest(), Stopwatch())
        assert sum(isinstance(found, Snapshot | Counts) for found in gc.get_objects()) == before
    finally:
        gc.enable()
