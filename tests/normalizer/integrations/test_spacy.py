import pickle
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import spacy

from normalizer.integrations.spacy import MERGED

PINS = {"brb": "be right back", "any body": "anybody"}


@pytest.fixture(scope="module")
def nlp():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("tmrw_normalizer", config={"pin": PINS, "protect": ["bday"]})
    return pipeline


@pytest.mark.parametrize(
    ("text", "norms"),
    [
        ("😀 Thx  ppl, 2mrw!", ["😀", "thanks", " ", "people", ",", "tomorrow", "!"]),
        ("i dont know", ["i", "do", "not", "know"]),
        ("brb any body", ["be right back", "anybody", MERGED]),
        ("thx!ppl", ["thanks!people"]),
        ("my bday", ["my", "bday"]),
        ("", []),
    ],
)
def test_norms_are_set_and_all_else_stays(nlp, text, norms):
    doc = nlp(text)
    assert [token.norm_ for token in doc] == norms
    assert doc.text == text and [token.text for token in doc] == [token.text for token in nlp.make_doc(text)]


def test_a_pipeline_is_batched_saved_and_pickled(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert [doc[0].norm_ for doc in copy.pipe(["thx", "brb", "ok"], batch_size=2)] == ["thanks", PINS["brb"], "ok"]


def test_the_entry_point_leads_to_the_factory():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    [(name, value)] = project["entry-points"]["spacy_factories"].items()
    assert EntryPoint(name, value, "spacy_factories").load() is spacy.registry.factories.get(name)
