"""Settings that discard data, rolling back, and copying."""

import pytest

from state.errors import TmrwError
from state.model import Model
from state.refresh import Stopwatch
from state.window import Window
from stream.learning import lifecycle
from stream.learning.refresher import refresh_once
from tests.harness import stored_bigrams, tmrw


@pytest.fixture
def model(small_model):
    return Model(small_model)


def refresh(model, **settings):
    refresh_once(model, lifecycle.prepare(model, False, **settings), Stopwatch())


def add_lsa_words(manifest):
    manifest.settings.lsa, manifest.bags = True, [manifest.slices[0].blob]


@pytest.mark.parametrize(
    ("before", "settings"),
    [
        ({}, {"window": Window.parse("700")}),
        ({"window": Window.parse("7d")}, {"window": Window.parse("700")}),
        ({}, {"max_cells": 100}),
        ({}, {"lsa": False}),
    ],
)
def test_a_setting_that_discards_data_must_be_forced(model, before, settings):
    model.update(add_lsa_words)
    kept = lifecycle.prepare(model, False, **before)
    with pytest.raises(TmrwError, match=r"would drop.*--force"):
        lifecycle.prepare(model, False, **settings)
    assert model.manifest() == kept
    forced = lifecycle.prepare(model, False, force=True, **settings)
    assert forced.settings != kept.settings and lifecycle.prepare(model, False, **settings) == forced


def test_a_shorter_duration_must_be_forced_only_if_it_drops_posts(model):
    def add_older_bucket(manifest):
        newest = manifest.slices[0]
        manifest.slices.append(type(newest)(newest.start - 3 * 86_400, 5, 1, 1, newest.blob))

    for size in ("3000000", "100000", "30d"):
        lifecycle.prepare(model, False, window=Window.parse(size))
    model.update(add_older_bucket)
    lifecycle.prepare(model, False, window=Window.parse("7d"))
    with pytest.raises(TmrwError, match="would drop 5 of"):
        lifecycle.prepare(model, False, window=Window.parse("1d"))


def test_a_window_that_lacks_its_unit_is_refused_even_for_a_new_model(tmp_path):
    assert "7d for days" in tmrw("learn", "-", "--model", tmp_path / "model", "--window", 7, fails=True)
    assert not list(tmp_path.iterdir())


def test_each_rollback_goes_one_step_further_back(model):
    refresh(model, clusters=6)
    refresh(model, clusters=3)
    parts = {version.number: model.snapshot_of(version).parts for version in model.manifest().versions}
    for restored, clusters in ((2, 6), (1, 12)):
        assert lifecycle.roll_back(model, None)[0] == restored
        manifest = model.manifest()
        assert model.snapshot().parts == parts[restored] and manifest.current.settings.clusters == clusters
        assert manifest.is_fresh and manifest.settings.clusters == 3
    with pytest.raises(TmrwError, match=r"3 \(rolled back\), 4 \(rolled back\)"):
        lifecycle.roll_back(model, None)
    assert lifecycle.roll_back(model, 3) == (3, 6) and model.snapshot().parts == parts[3]
    assert not lifecycle.prepare(model, False, clusters=4).is_fresh


def test_a_copy_that_is_overtaken_fetches_only_what_is_new(model, tmp_path, monkeypatch):
    fetched, fetch = [], model.read_checked
    total = len(model.manifest().blobs())

    def overtaken(blob):
        if len(fetched) == total - 1:
            for _ in range(3):
                refresh(model)
        fetched.append(blob)
        return fetch(blob)

    monkeypatch.setattr(model, "read_checked", overtaken)
    lifecycle.copy(model, Model(tmp_path / "copy"))
    assert len(fetched) == len(set(fetched)) > total
    assert stored_bigrams(tmp_path / "copy") == stored_bigrams(model.store.location)
    assert {path.stem for path in (tmp_path / "copy").glob("*.tmrw")} == model.manifest().blobs()
