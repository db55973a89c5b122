"""Models that earlier releases stored must open whole. Never rebuild a fixture: add one for each new format."""

import shutil
from pathlib import Path

import pytest

from normalizer import Normalizer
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
