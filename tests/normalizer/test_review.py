import json
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from normalizer import Normalizer, Review, english, publishing
from state import decisions
from state.decisions import InvalidDecision, UnknownDecision
from state.errors import TmrwError
from state.model import Model
from state.refresh import Stopwatch
from stream.learning import lifecycle
from stream.learning.refresher import refresh_once
from tests.harness import eventually, tmrw


@pytest.fixture
def model(learned_once, location):
    lifecycle.copy(Model(learned_once), Model(location))
    return Model(location)


def test_the_log_and_undo(small_model):
    review = Review(small_model)
    (first,) = review.pin("2mrw", "the  day after ")
    assert review.pin("2mrw", "the day after") == [first] and first.form == "the day after"
    assert [decision.id for decision in review.protect("2mrw", "a b", "c", "c")] == [2, 3, 4]
    assert Normalizer.load(small_model).normalize("2mrw").text == "2mrw"
    assert [decision.word for decision in review.undo(3)] == ["a b"]
    assert [decision.word for decision in review.undo()] == ["2mrw", "c"]
    assert Normalizer.load(small_model).normalize("2mrw").text == "the day after"
    assert [bool(decision.undone) for decision in review.log()] == [False, True, True, True]
    with pytest.raises(UnknownDecision):
        review.undo(3)
    assert review.reject("x")[0].id == 5


def test_bad_decisions_change_nothing(small_model, monkeypatch, tmp_path):
    monkeypatch.setattr(decisions, "MAX_DECISIONS", 3)
    review = Review(small_model)
    review.protect("a", "b")
    for action, words, form in [
        ("pin", ["a"], None),
        ("pin", ["a"], " "),
        ("pin", ["a"], "b" * 201),
        ("protect", ["ok", "a" * 101], None),
        ("protect", ["a\x1b[2J"], None),
        ("protect", ["\udcff"], None),
        ("protect", [], None),
        ("protect", ["c", "d"], None),
        ("watch", ["a"], "b"),
        ("bless", ["a"], None),
    ]:
        with pytest.raises(InvalidDecision):
            review.add(action, words, form)
    assert len(review.log()) == 2
    with pytest.raises(InvalidDecision, match="bundled"):
        Review(english.STARTER).protect("a")
    with pytest.raises(TmrwError, match="there is no model"):
        Review(tmp_path / "mistyped").protect("a")
    assert not (tmp_path / "mistyped").exists()


def test_decisions_made_at_once_outlive_refreshes_rollbacks_and_copies(model, tmp_path):
    with model.store.writing(), ThreadPoolExecutor(4) as pool:
        refreshed = pool.submit(refresh_once, model, model.manifest(), Stopwatch())
        list(pool.map(lambda n: Review(model.location).pin(f"w{n}", f"form {n}"), range(9)))
        refreshed.result()
        lifecycle.roll_back(model, None)
    lifecycle.copy(model, Model(tmp_path / "copy"))
    assert sorted(decision.id for decision in Review(tmp_path / "copy").log()) == list(range(1, 10))
    assert Normalizer.load(tmp_path / "copy").normalize("w0 w8").text == "form 0 form 8"


def test_the_redis_keys_obey_even_a_decision_made_during_a_refresh(learned_once, redis_url):
    model, client = Model(redis_url), redis.Redis.from_url(redis_url)
    lifecycle.copy(Model(learned_once), model)

    def spellings(word):
        return [entry["variant"] for entry in json.loads(client.hget("tmrw:variants", word) or "[]")]

    assert "tomorow" in spellings("tomorrow")
    snapshot = model.snapshot()
    with model.change() as change:
        version = change.stage_version(snapshot, 0, 0, snapshot.version.settings)
        publishing.stage_words(change, snapshot)
        Review(model).pin("tomorow", "later")
        assert spellings("later") == ["tomorow"]
        change.publish(version, snapshot.version)
    assert spellings("later") == ["tomorow"] and "tomorow" not in spellings("tomorrow")
    Review(model).undo()
    assert spellings("later") == [] and "tomorow" in spellings("tomorrow")


def test_a_server_obeys_the_commands_and_rereads_its_files_on_hangup(small_model, processes, tmp_path):
    (pins := tmp_path / "pins").write_text("aa\tone\n")
    server = processes.start("serve", "--port", 0, "--model", small_model, "--pin", pins)
    address = processes.address(server)

    def answer():
        return httpx.post(f"{address}/v1/normalize", json={"text": "aa, no ty"}).json()["text"]

    assert "no ty -> no, thank you" in tmrw("review", "pin", "no ty", "no, thank you", "--model", small_model)
    eventually(lambda: answer() == "one, no, thank you")
    assert "no ty\tno, thank you\t1.0" in tmrw("export", "lexicon", "--model", small_model)
    pins.write_text("aa\n")
    server.send_signal(signal.SIGHUP)
    eventually(lambda: "stay as they were" in server.output())
    assert answer() == "one, no, thank you"
    pins.write_text("aa\ttwo\n")
    server.send_signal(signal.SIGHUP)
    assert json.loads(tmrw("review", "undo", "--json", "--model", small_model))[0]["undone"]
    eventually(lambda: answer() == "two, no ty")
