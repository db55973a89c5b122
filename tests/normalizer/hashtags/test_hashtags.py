"""The `hashtag` kind of edit."""

import json

import numpy as np
import pytest

from normalizer import Normalizer
from normalizer.hashtags.lattice import BEAM, FEATURES, Vocabulary, best_splits
from normalizer.hashtags.splitter import WEIGHTS
from normalizer.language import Language
from normalizer.language_model import LanguageModel
from normalizer.ranker import Ranker
from normalizer.words.dictionary import Dictionary
from state.text.characters import Characters
from stream.sources.synthetic import Babbler
from tests.harness import tmrw


def split(normalizer, text, **options):
    return normalizer.normalize(text, kinds=["hashtag"], **options).text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#throwbackthursday", "throwback thursday"),
        ("so #blessed!", "so blessed!"),
        ("#PrayForParis", "Pray For Paris"),
        ("#NASAMission", "NASA Mission"),
        ("#YouTube", "YouTube"),
        ("#GOODMORNING", "GOOD MORNING"),
        ("#worldcup2014", "world cup 2014"),
        ("#new_york_cityguide", "new york city guide"),
        ("#summer#beachday", "summer beach day"),
        ("stuck at home#stayinside", "stuck at home stay inside"),
        (
            "#thisisthelongesttagthatihaveeverwritteninmylife",
            "this is the longest tag that i have ever written in my life",
        ),
        ("#東京オリンピック #доброеутро", "東京オリンピック доброеутро"),
    ],
)
def test_a_tag_becomes_its_words(starter, text, expected):
    assert split(starter, text) == expected


@pytest.mark.parametrize(
    "text",
    ["$TSLA $goodbuy", "your #1 fan", "C# and F#m", "f#cking", "#ff00aa", "&#39;", "http://a.com/#toppage", "#_", ""],
)
def test_what_is_no_tag_stays(starter, text):
    assert split(starter, text) == text


def test_the_edit_covers_the_sign_and_is_off_by_default(starter):
    [edit] = starter.normalize("my #roadtrip2mrw", kinds=["hashtag"]).edits
    assert (edit.start, edit.end, edit.kind) == (3, 16, "hashtag")
    assert starter.normalize("my #throwbackthursday").edits == []


def test_a_slur_is_not_written_out_and_a_protected_tag_stays(starter):
    assert split(starter, "#YouRetard #you_retard") == "#YouRetard #you_retard"
    assert split(starter, "#goodmorning #goodnight", protect=["#goodnight"]) == "good morning #goodnight"


def test_a_higher_threshold_makes_fewer_cuts_and_leaves_no_tag(starter):
    tags = ["#mashapes", "#skyhawkland", "#bellbowrie", "#nowhereman", "#therapistfinder"]
    bold, shy = (starter.normalize_many(tags, kinds=["hashtag"], threshold=t, alternatives=2) for t in (0.1, 0.99))
    assert all(result.edits[0].confidence >= 0.99 for result in shy)
    assert sum(result.text.count(" ") for result in shy) < sum(result.text.count(" ") for result in bold)
    assert any(result.edits[0].alternatives for result in bold)


def test_names_that_the_stream_brings_are_used(starter, tmp_path):
    babbler = Babbler(np.random.default_rng(0))
    posts = [post for name in ("Mayorin", "Quilbex") for post in babbler.around("john", name, 100)]
    (tmp_path / "posts.txt").write_text("\n".join(posts + babbler.posts(1000)))
    tmrw("learn", tmp_path / "posts.txt", "--model", tmp_path / "model")
    tags, expected = "#mayorinfans #quilbexmayorin", "mayorin fans quilbex mayorin"
    assert split(starter, tags) != expected
    assert split(Normalizer.load(tmp_path / "model"), tags) == expected


def test_the_search_ranks_distinct_splits_by_their_features(starter):
    snapshot, weights = starter.snapshot, json.loads(WEIGHTS.read_text())
    weights = np.array([weights[name] for name in FEATURES], np.float32)
    vocabulary = Vocabulary.of(
        Dictionary(snapshot, LanguageModel.of(snapshot), Ranker.of(snapshot).labels, Language.of("en"))
    )
    for tag, ways in (("isit", 8), ("a", 1), ("Top10ofAllTime", BEAM)):
        [scores], cuts, [features] = best_splits(Characters.of([tag]), vocabulary, weights)
        assert np.isfinite(scores).sum() == len(np.unique(cuts[:ways], axis=0)) == ways
        assert scores[:ways] == pytest.approx(sorted(features[:ways] @ weights, reverse=True), abs=1e-3)
