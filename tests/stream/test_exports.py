import io
import subprocess
from pathlib import Path

import pytest
import scipy.sparse

from deploy import programs
from normalizer import english
from state.model import Model
from stream.exports import EXPORTS, Export
from tests.harness import EXACT, made_up_posts, tmrw


def exported(kind, location, **options):
    return b"".join(EXPORTS[kind](Export(Model(location), **options)))


@pytest.mark.parametrize("posts", [made_up_posts(600), ["see you tomorrow"] * 6], ids=["grown", "young"])
def test_a_word_used_once_leaves_only_when_asked_for(tmp_path, posts):
    model = tmp_path / "model"
    tmrw("learn", "-", "--model", model, *EXACT, stdin="\n".join([*posts, "see you zqpassword tomorrow"]))
    for kind in EXPORTS.keys() - {"lsa"}:
        assert b"zqpassword" not in exported(kind, model), kind
    assert b"see\tyou\t" in exported("bigrams", model)
    assert "you\tzqpassword\t1\n" in tmrw("export", "bigrams", "--rare-words", "--model", model)
    words = len(exported("vocabulary", model).splitlines())
    assert scipy.sparse.load_npz(io.BytesIO(exported("ppmi", model))).shape == (words, 4 * words)


def test_lucene_takes_the_synonyms_before_a_stop_filter(need, tmp_path):
    need(programs.find, "javac")
    (tmp_path / "synonyms.txt").write_bytes(exported("synonyms", english.STARTER))
    command = [
        programs.find("java"),
        "-cp",
        f"{need(programs.jars, 'lucene')}/*",
        Path(__file__).parent / "ReadSynonyms.java",
    ]
    printed = subprocess.check_output([*command, tmp_path / "synonyms.txt", "Thx ppl 2mrw"], text=True)
    found = {
        name: (int(rejected), text.split())
        for name, rejected, text in (line.split("\t") for line in printed.splitlines())
    }
    assert found["standard"] == found["whitespace"] == (0, ["thanks", "people", "tomorrow"])
    assert found["stemmer"] == (0, ["thank", "peopl", "tomorrow"])
    assert found["stop"][0] > 0  # A rule may write a stop word, as the docs warn.
