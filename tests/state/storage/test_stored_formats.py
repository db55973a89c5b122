"""Models that earlier releases stored must open whole. Never rebuild a fixture: add one for each new format."""

import json
import shutil
from pathlib import Path

import pytest

from normalizer import Normalizer, migration
from normalizer.labels import LabelCounts
from normalizer.ranker import Ranker
from state.model import Model
from state.storage.manifest import FORMAT
from stream.learning import lifecycle
from tests.harness import bigrams_of, made_up_posts, status, stored_bigrams, tmrw

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("format-*"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_stored_model_answers_and_goes_on_learning(fixture, tmp_path):
    """Each was learned from the first file below, and trained on labels that map "2mrw" to "tomorrow"."""
    model, (old, new) = shutil.copytree(fixture, tmp_path / "model"), (made_up_posts(600, seed) for seed in (0, 1))
    normalizer = Normalizer.load(model)
    assert normalizer.normalize("see you 2mrw, zzzq").text == "see you tomorrow, zzzq"
    assert normalizer.snapshot.similar("morning", "svd", 1)[0][0] in ("evening", "night")
    assert stored_bigrams(model) == bigrams_of(old)
    for name, posts in (("old", old), ("new", new)):
        (tmp_path / name).write_text("\n".join(posts))
    tmrw("learn", tmp_path / "old", tmp_path / "new", "--model", model, "--keep-repeats")
    assert stored_bigrams(model) == bigrams_of(old + new) and status(model)["posts"] == 1200
    assert Normalizer.load(model).normalize("see you 2mrw").text == "see you tomorrow"


def test_format_1_gets_todays_ranker_and_keeps_its_owners_labels(tmp_path):
    model = Model(shutil.copytree(FIXTURES[0], tmp_path / "model"))
    before, old = model.manifest(), model.snapshot()
    lifecycle.prepare(model, from_scratch=False)
    after, new = model.manifest(), model.snapshot()
    assert json.loads((tmp_path / "model/manifest.json").read_text())["format"] == FORMAT
    assert migration.is_format_1(old) and not migration.is_format_1(new)
    assert Ranker.of(new).labels.labelled == LabelCounts.from_arrays(old.part("ranker")).labelled
    assert all(new.parts[part] == old.parts[part] for part in ("counts", "clusters", "skipgram", "svd"))
    assert (after.positions, after.history, after.slices) == (before.positions, before.history, before.slices)

    # The version before that had no labels.
    lifecycle.roll_back(model, before.versions[0].number)
    assert not Ranker.of(model.snapshot()).labels
    assert Normalizer.load(tmp_path / "model").normalize("see you tomorow").text == "see you tomorrow"


def test_format_3_keeps_the_language_that_its_owner_named():
    assert Model(FIXTURES[2]).manifest().language == Normalizer.load(FIXTURES[2]).language == "en"


def test_format_2_keeps_its_decisions_and_topics():
    normalizer = Normalizer.load(FIXTURES[1])
    assert normalizer.normalize("brb, ask Zandrell").text == "be right back, ask Zandrel"
    assert normalizer.snapshot.similar("morning", "lda", 3)
