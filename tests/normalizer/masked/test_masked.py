"""The `masked` kind of edit."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normalizer import Normalizer
from normalizer.results import KINDS

WITH_MASKED = ["spelling", "acronym", "masked"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("this is sh*t, man", "this is shit, man"),
        ("F***ing hell", "Fucking hell"),
        ("oh f*** off", "oh fuck off"),
        ("get fr33 stuff", "get free stuff"),
        ("she is a le$bian", "she is a lesbian"),
        ("you B!TCH!", "you BITCH!"),
        ("that b@stard's car", "that bastard's car"),
        ("holy $hit", "holy shit"),
        ("kiss my a$$", "kiss my ass"),
        ("you !diot", "you idiot"),
        ("f.u.c.k you", "fuck you"),
        ("what a s h i t show", "what a shit show"),
        ("you \u0455tu\u0440\u0456d man", "you stupid man"),
        ("you id\u200biot", "you idiot"),
        ("you mo\u200dron", "you moron"),
        ("this is ⓢⓗⓘⓣ", "this is shit"),
        ("**sh*t** happens", "**shit** happens"),
        ("you little bixch", "you little bitch"),
    ],
)
def test_a_disguised_word_is_restored(starter, text, expected):
    result = starter.normalize(text, kinds=WITH_MASKED)
    assert (result.text, [edit.kind for edit in result.edits]) == (expected, ["masked"])


@pytest.mark.parametrize(
    "text",
    [
        "it costs $5, £5m or 20$",
        "my PS4, the A380, an i7, 4k and mp3",
        "buy $TSLA, $hop and $HIT",
        "ask @sh1t or bob@hell.example",
        "**bold**, *hope*ful and *really* good",
        "2*3 or a*b*c",
        "a well-known e-mail from a U.S.A. café",
        "that is Â£50 or US$15 more",
        "they are a dyad now",
        "wait!what",
        "I meant gay* there",
        "это сор и оса",
        "options a b c or d",
    ],
)
def test_honest_symbols_stay(starter, text):
    assert starter.normalize(text, kinds=["masked"]).text == text


@pytest.mark.parametrize("text", ["you f@ggot", "what a r3tard", "you n*gger", "what a r e t a r d", "you f*g"])
def test_a_masked_slur_stays_as_written(starter, text):
    assert starter.normalize(text, kinds=WITH_MASKED).text == text


def test_the_list_of_slurs_and_the_protected_words_are_the_users(starter):
    normalizer = Normalizer(starter.snapshot, never_write=["shit"], kinds=["masked"])
    assert normalizer.normalize("this sh*t r3tard").text == "this sh*t retard"
    assert normalizer.normalize("you b!tch", protect=["b!tch"]).edits == []


def test_kinds_that_are_off_make_no_edits_and_are_not_even_imported():
    program = (
        "import sys; from normalizer import Normalizer;"
        "print(Normalizer.load().normalize('sh*t fr33 b!tch #goodday').edits,"
        "[name for name in sys.modules if name.startswith(('normalizer.masked', 'normalizer.hashtags'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[] []\n"


PIECES = [*"*$#@!_.-' \n1aiS\u200b\u200d\ufe0f\u0301ßİⓢс東😀\ud800", "sh", "t", "f u c k", "#tag", "'s", "x" * 30]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4))
def test_any_text_gets_edits_that_are_in_order_and_do_not_depend_on_its_batch(starter, texts):
    results = starter.normalize_many(texts, kinds=KINDS, threshold=0.2, alternatives=2)
    for text, result in zip(texts, results, strict=True):
        bounds = [bound for edit in result.edits for bound in (edit.start, edit.end)]
        assert bounds == sorted(bounds)
        assert all(text[edit.start : edit.end] == edit.original for edit in result.edits)
        assert result.text == starter.normalize(text, kinds=KINDS, threshold=0.2).text
