import json
import time
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from normalizer import Normalizer, Review
from state.arrivals import Arrivals
from state.counting.counts import Tally
from state.model import Model
from state.text.keys import keys_of
from state.text.tokenizer import tokenize
from stream.sources.synthetic import Babbler
from tests.harness import EXACT, made_up_posts, tmrw

WEEK = 7 * 86400


def listed(model, since=None):
    return {one.word: one for one in Normalizer.load(model).new(since)}


def date_back(location, seconds):
    model = Model(location)
    snapshot = model.snapshot()
    arrivals, old = Arrivals.of(snapshot), snapshot.version
    replace(arrivals, first_seen=arrivals.first_seen - seconds).add_to(snapshot)
    with model.change() as change:
        change.publish(change.stage_version(snapshot, old.posts, old.commits, old.settings), old)


def test_each_word_keeps_the_time_of_its_arrival_from_one_run_to_the_next(small_model):
    date_back(small_model, 2 * WEEK)
    before, started = listed(small_model), int(time.time())
    posts = [f"we drink Zorbade with {post}" for post in made_up_posts(200)]
    tmrw("learn", "-", "--model", small_model, *EXACT, stdin="\n".join(posts))

    after = listed(small_model)
    assert next(iter(after)) == "zorbade" and after["zorbade"].first_seen >= started
    assert (after["zorbade"].kind, after["zorbade"].standard, after["zorbade"].count) == ("word", None, 200)
    slip = after["tomorow"]
    assert (slip.kind, slip.standard, slip.served, slip.evidence.edit_distance) == ("spelling", "tomorrow", True, 1)
    assert slip.first_seen == before["tomorow"].first_seen and slip.count > before["tomorow"].count
    assert list(listed(small_model, timedelta(days=7))) == ["zorbade"] and listed(small_model, "3w") == after
    assert [one["word"] for one in json.loads(tmrw("new", "--since", "7d", "--json", "--model", small_model))] == [
        "zorbade"
    ]
    assert ["tomorow", "tomorrow", "spelling", "served"] in [
        line.split()[:4] for line in tmrw("new", "--model", small_model).splitlines()
    ]


def test_decisions_are_obeyed(small_model):
    review = Review(small_model)
    review.reject("tomorow")
    review.pin("2mrw", "the next day")
    found = listed(small_model)
    assert "tomorow" not in found and (found["2mrw"].standard, found["2mrw"].served) == ("the next day", True)
    review.protect("2mrw")
    assert (listed(small_model)["2mrw"].kind, listed(small_model)["2mrw"].served) == ("word", True)


def test_a_suggestion_is_listed_as_such_until_it_is_accepted_or_rejected(tmp_path):
    babbler = Babbler(np.random.default_rng(0))
    posts = babbler.posts(5000) + babbler.around("because", "vorple", 150) + babbler.around("john", "Zandrel", 150)
    tmrw("learn", "-", "--model", tmp_path, "--format", "text", stdin="\n".join(posts))
    found = listed(tmp_path)
    assert (found["vorple"].standard, found["vorple"].served) == ("because", False)
    assert (found["zandrel"].kind, found["zandrel"].served) == ("word", True)
    Review(tmp_path).pin("vorple", "because")
    assert listed(tmp_path)["vorple"].served
    Review(tmp_path).reject("vorple")
    assert "vorple" not in listed(tmp_path)


def test_a_word_of_the_starter_is_new_only_from_when_it_rises():
    def following(arrivals, now, **stream):
        prior = {"the": 100_000, "usual": 1000, "rising": 40, "unused": 50, "fluke": 100}
        tally = Tally()
        tally.add(tokenize([f"{word} " * (prior.get(word, 0) + stream.get(word, 0)) for word in prior | stream]))
        vocabulary = tally.counts()
        return arrivals.following(vocabulary, np.array([prior.get(word, 0) for word in vocabulary.words]), now)

    def record(arrivals, *words):
        by_key = dict(zip(arrivals.keys, zip(arrivals.is_new, arrivals.first_seen, strict=True), strict=True))
        return [by_key.get(key) for key in keys_of(words)]

    first = following(Arrivals.of(None), 1, the=1000, usual=10, rising=1, fluke=9, fresh=5)
    assert record(first, "usual", "rising", "fluke", "fresh", "unused") == [*[(False, 1)] * 3, (True, 1), None]
    second = following(first, 2, the=100_000, usual=1100, rising=400, fresh=9)
    assert record(second, "usual", "rising", "fresh", "fluke") == [(False, 1), (True, 2), (True, 1), None]


@pytest.mark.parametrize("since", ["", "7", "soon", "-1d"])
def test_the_starter_has_nothing_new_and_a_bad_duration_is_refused(starter, since):
    assert starter.new() == starter.new("999999999999w") == []
    with pytest.raises(ValueError, match="not a duration"):
        starter.new(since)
