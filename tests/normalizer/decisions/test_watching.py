import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from normalizer import Normalizer, Review
from normalizer.decisions.letters import Letters
from normalizer.decisions.slips import SlipIndex
from tests.harness import made_up_posts, tmrw
from tests.normalizer.decisions.test_rules import deciding

NAMES = ("Ozempic", "Oatly", "Mounjaro", "Greta Thunberg", "Stardew Valley", "Dr. Martens", "Häagen-Dazs", "Notion")


@pytest.fixture(scope="module")
def watching(starter):
    return deciding(starter, *(("watch", name) for name in NAMES))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ozempik works", "Ozempic works"),
        ("OZEMPICK and Ozmepic", "OZEMPIC and Ozempic"),
        ("oZeMpIk", "Ozempic"),
        ("ozempik's price", "Ozempic's price"),
        ("ozem pic and monjaro", "Ozempic and Mounjaro"),
        ("i luv oatli", "i love Oatly"),
        ("gretta thunburg's talk", "Greta Thunberg's talk"),
        ("gretathunberg", "Greta Thunberg"),
        ("star dew valley or stardew vally", "Stardew Valley or Stardew Valley"),
        ("dr. martins", "Dr. Martens"),
        ("haagen dazs", "Häagen-Dazs"),
    ],
)
def test_misspellings_are_mended_though_no_post_has_used_the_name(watching, text, expected):
    assert watching.normalize(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "ozempic, OATLY and greta thunberg's",
        "Ozempics and Oatly's",
        "the Olympic oath, an oaty motion, a nation, not ion",
        "Oakley and Greta Garbo",
        "oatley",  # A surname that the starter has seen.
        "#ozempik @ozempik https://example.org/ozempik #stardew valley",
        "ozempic/wegovy",
        "ozem\npic",
    ],
)
def test_other_words_and_names_stay(watching, text):
    edits = watching.normalize(text).edits
    assert not [edit for edit in edits if any(name.lower() in edit.replacement.lower() for name in NAMES)]


def test_other_decisions_and_options_hold_over_the_watch(starter):
    watch = ("watch", "Ozempic")
    for other in (("reject", "ozempik", "ozempic"), ("reject", "ozempik"), ("protect", "ozempik")):
        assert deciding(starter, other, watch).normalize("ozempik ozempick").text == "ozempik Ozempic"
    assert deciding(starter, ("pin", "ozempik", "it"), watch).normalize("ozempik").text == "it"
    for options in ({"threshold": 1}, {"kinds": "acronym"}, {"protect": ["ozempik"]}):
        assert deciding(starter, watch).normalize("ozempik", **options).text == "ozempik"
    both = deciding(starter, ("watch", "Greta"), ("watch", "Greta Thunberg"))
    assert both.normalize("greta thunburg").text == "Greta Thunberg"


@given(st.lists(st.sampled_from("abdlmort"), min_size=4, unique=True).map("".join), st.data())
def test_the_index_finds_every_single_slip_for_a_term_of_distinct_letters(term, data):
    at, letter = data.draw(st.integers(1, len(term) - 2)), data.draw(st.sampled_from("eginw"))
    head, tail = term[:at], term[at + 1 :]
    slips = [head + tail, head + letter + tail, head + letter + term[at:], head + term[at] * 2 + tail]
    rows, terms, costs = SlipIndex(Letters.of(["x", term])).near(Letters.of([term, *slips]), np.full(5, 50))
    assert rows[terms == 1].tolist() == [0, 1, 2, 3, 4] and costs[0] == 0 and costs[1:].all()


@given(
    st.lists(st.text(max_size=5) | st.sampled_from([" ", "s", "'s", "oatley", "greta ", "dr.", "\ud83d"])).map("".join)
)
def test_any_text_comes_back_outside_the_edits(watching, text):
    result, rebuilt = watching.normalize(text), text
    for edit in reversed(result.edits):
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert rebuilt == result.text


def test_hostile_posts_rewrite_no_watched_name_and_its_spellings_are_counted(small_model, tmp_path):
    """The name stands wherever a look-alike word does, in a thousand posts."""
    chance = random.Random(0)
    hostile = [post.replace("tomorrow", "tomorow") for post in made_up_posts(3000, seed=1) if "tomorrow" in post][:1000]
    spellings = ["ozempic"] * 9 + ["ozempik"] * 6 + ["Ozempik's", "ozempick", "ozem pic", "gretta thunberg", "olympic"]
    posts = hostile + [f"i like {spelling} {chance.random()}" for spelling in spellings] + ["bank of amerika"] * 2
    (tmp_path / "posts.txt").write_text("\n".join(posts))
    assert len(hostile) == 1000 and Normalizer.load(small_model).normalize("see you tomorow").edits
    Review(small_model).watch("Tomorow", "Ozempic", "Greta Thunberg", "Bank of America")
    tmrw("learn", tmp_path / "posts.txt", "--model", small_model, "--keep-repeats", "--threads", 1)

    normalizer = Normalizer.load(small_model)
    assert normalizer.normalize("see you tomorow, Tomorow's").edits == normalizer.standard_forms("tomorow") == []
    timeline = normalizer.spellings(["greta thunberg", "bank of america", "OZEMPIC"])
    assert [{s.spelling: s.count for s in name.spellings} for name in timeline.names] == [
        {"gretta thunberg": 1},
        {"bank of amerika": 2},
        {"ozempik": 7, "ozempick": 1, "ozem pic": 1},
    ]
    assert timeline.names[2].counts == [0] * (len(timeline.starts) - 1) + [9]
    listed = json.loads(tmrw("variants", "ozempic", "--json", "--model", small_model))
    assert [(entry["variant"], entry["count"]) for entry in listed] == [
        ("ozempik", 7),
        ("ozem pic", 1),
        ("ozempick", 1),
    ]
    query = tmrw("variants", "ozempic", "--query", "--model", small_model)
    assert query == 'ozempic OR ozempik OR "ozem pic" OR ozempick\n'
    assert [variant.variant for variant in normalizer.variants("ozempic")] == ["ozempik"]
