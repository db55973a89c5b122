import pytest
from hypothesis import given
from hypothesis import strategies as st

from normalizer import Decision, Normalizer
from normalizer.decisions.phrases import PhraseIndex
from normalizer.word_files import read_phrases, read_pins
from state.errors import TmrwError
from state.text.tokenizer import tokenize


def deciding(normalizer, *decisions):
    return normalizer.with_decisions([Decision(n, 0.0, *decision) for n, decision in enumerate(decisions)])


@pytest.mark.parametrize(
    ("pins", "text", "expected"),
    [
        ({"day 2 day": "day-to-day"}, "my Day  2 day life", "my Day-to-day life"),
        ({"day 2 day": "day-to-day", "day": "X"}, "day 2 day", "day-to-day"),
        ({"one two": "X"}, "one\ntwo, one. two", "one\ntwo, one. two"),
        ({"le$bian": "lesbian"}, "a le$bian, a le$bian's dog", "a lesbian, a lesbian's dog"),
        ({"p!nk": "Pink", "f**k": "fork"}, "p!nk f**k", "Pink fork"),
        ({"nty": "no, thank you"}, "Nty", "No, thank you"),
        ({"bf": "best friend"}, "my bf's car", "my best friend's car"),
        ({"bf": "best friend", "bf's": "his"}, "my bf's car", "my his car"),
        ({"@acme": "Acme"}, "@acme @other", "Acme @other"),
        ({"#tbt": "throwback", "<3": "love"}, "#TBT <3", "THROWBACK LOVE"),
    ],
)
def test_pins_as_decisions_and_as_options(starter, pins, text, expected):
    assert starter.normalize(text, pin=pins).text == expected
    assert deciding(starter, *(("pin", *pair) for pair in pins.items())).normalize(text).text == expected


def test_a_pin_makes_no_edit_where_the_text_is_so_already(starter):
    result = starter.normalize("Acme and acme", pin={"acme": "Acme"})
    assert result.text == "Acme and Acme" and [edit.start for edit in result.edits] == [9]


def test_a_protected_phrase_spares_its_words_only_within_it(starter):
    text, expected = "thx, Ppl Power's back and ppl know", "thanks, Ppl Power's back and people know"
    assert starter.normalize(text, protect=["ppl power"]).text == expected
    assert deciding(starter, ("protect", "ppl power")).normalize(text).text == expected
    both = {"protect": ["ppl power"], "pin": {"ppl": "folk", "go ppl power": "hurrah"}}
    assert starter.normalize("ppl power, ppl, go ppl power", **both).text == "ppl power, folk, hurrah"


def test_rejections(starter):
    def text(*decisions):
        return deciding(starter, *decisions).normalize("thx ppl, see u 2mrw").text

    assert text(("reject", "PPL")) == text(("reject", "ppl", "People")) == "thanks ppl, see you tomorrow"
    assert text(("reject", "ppl", "purple")) == "thanks people, see you tomorrow"
    assert text(("reject", "see u")) == text(("reject", "see u", "see you")) == "thanks people, see u tomorrow"
    assert text(("reject", "see u", "sea ewe")) == "thanks people, see you tomorrow"
    (edit,) = starter.normalize("i think ur good", alternatives=2).edits
    other = edit.alternatives[0].replacement
    (edit,) = deciding(starter, ("reject", "ur", other)).normalize("i think ur good", alternatives=2).edits
    assert other not in [alternative.replacement for alternative in edit.alternatives]


def test_the_later_decision_holds_and_options_hold_over_both(starter):
    pin, protect = ("pin", "ppl", "folk"), ("protect", "ppl")
    for decisions, expected in [
        ((pin, protect), "ppl"),
        ((protect, pin), "folk"),
        ((pin, ("reject", "ppl")), "ppl"),
        ((pin, ("reject", "ppl", "people")), "folk"),
        ((("reject", "ppl"), pin), "folk"),
    ]:
        assert deciding(starter, *decisions).normalize("ppl").text == expected
    assert deciding(starter, pin).normalize("ppl", protect=["ppl"]).text == "ppl"
    assert deciding(starter, protect).normalize("ppl", pin={"ppl": "folk"}).text == "folk"


def test_the_lexicon_obeys(starter):
    decided = deciding(starter, ("pin", "ppl", "Folk"), ("reject", "2mrw", "tomorrow"), ("protect", "tmrw"))
    lost = {v.variant for v in starter.variants("tomorrow")} - {v.variant for v in decided.variants("tomorrow")}
    assert lost == {"2mrw", "tmrw"}
    (pinned,) = decided.standard_forms("PPL")
    assert (pinned.standard, pinned.confidence, pinned.edit_distance) == ("Folk", 1, 3) and pinned.count > 0
    assert pinned in decided.variants("folk")
    assert Normalizer(starter.snapshot, protect=["ppl"]).standard_forms("ppl") == []


words = st.lists(st.sampled_from("abc"), max_size=4)


@given(st.lists(words.map(tuple), unique=True, max_size=6), st.lists(st.lists(st.sampled_from("abc"), max_size=30)))
def test_the_index_finds_what_a_plain_search_does(phrases, posts):
    expected, offset = [], 0
    for post in posts:
        spans = [(first, last) for first in range(len(post)) for last in range(first, len(post))]
        expected += [
            [offset + first, offset + last, phrases.index(span)]
            for first, last in spans
            if (span := tuple(post[first : last + 1])) in phrases
        ]
        offset += len(post)
    index = PhraseIndex([" ".join(phrase) for phrase in phrases])
    assert index.find(tokenize(["  ".join(post).upper() for post in posts])).tolist() == expected


@pytest.mark.parametrize(
    "line",
    [
        "no ty\tno, thank you\t0.9\t12",
        'no ty,"no, thank you",0.9',
        "no ty,no, thank you",
        "no ty;no, thank you;",
        "no ty => no, thank you",
        "no ty = no, thank you",
        '"no ty" "no, thank you"',
    ],
)
def test_pin_files_keep_commas_and_phrases(tmp_path, line):
    (tmp_path / "pins").write_text(f"# A comment\n{line}\nbrb be right back\r\n")
    assert read_pins(tmp_path / "pins") == {"no ty": "no, thank you", "brb": "be right back"}


def test_word_files_refuse_what_is_ambiguous(tmp_path):
    path = tmp_path / "words"
    path.write_text('day to day\nppl, thx;u\n"no, ty", le$bian\n')
    assert read_phrases(path) == ["day to day", "ppl", "thx", "u", "no, ty", "le$bian"]
    for read, content in ((read_pins, "nty no, thank you"), (read_phrases, "word " * 20)):
        path.write_text(content)
        with pytest.raises(TmrwError, match="put "):
            read(path)
