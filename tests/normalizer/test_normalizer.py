import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from normalizer import Normalizer, english
from normalizer.context import reader
from normalizer.word_files import read_words
from state.model import Model
from state.text.tokenizer import EDGE, PLACEHOLDERS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c u 2mrw", "see you tomorrow"),
        ("c u later", "see you later"),
        ("tell ppl abt it b4 2nite", "tell people about it before tonight"),
        ("that was amaaaazingggg", "that was amazing"),
        ("a beutiful restaraunt", "a beautiful restaurant"),
        ("i didnt think theyre home", "i didn't think they're home"),
        ("yeahhh thats it", "yeah that's it"),
        ("we love eachother", "we love each other"),
        ("i want some thing to eat", "i want something to eat"),
        ("i want 2 go but i have 2 dogs", "i want to go but i have 2 dogs"),
        ("she went wit her mom", "she went with her mom"),
        ("its so cold, lets go home", "it's so cold, let's go home"),
        ("i no what you mean", "i know what you mean"),
        ("that is way 2 much", "that is way too much"),
        ("glad your enjoying your gift", "glad you're enjoying your gift"),
        ("gonna b late", "going to be late"),
        ("i hope ur ok and ur mom is too", "i hope you're ok and your mom is too"),
        ("accomodation is expensive", "accommodation is expensive"),
        ("what a wonderfyl surprose", "what a wonderful surprise"),
        ("I stayed at home all day cuz it was raining.", "I stayed at home all day because it was raining."),
        ("Thx. PLS CALL, R U OK", "Thanks. PLEASE CALL, ARE YOU OK"),
        ("we were runnin' late 'cuz of 'em", "we were running late because of them"),
        ("she said 'thx' and left", "she said 'thanks' and left"),
        ("_thx_ <b>ppl</b> ~~2mrw~~", "_thanks_ <b>people</b> ~~tomorrow~~"),
        ("𝐒𝐞𝐞 𝔂𝓸𝓾 ｓｏｏｎ 𝐩𝐩𝐥", "See you soon people"),
        ("i think u&#39;re right", "i think you're right"),
        ("see you on wensday at mcdonalds", "see you on Wednesday at McDonald's"),
        ("\tthx 🙏🏾\u00a0u!\r\n", "\tthanks 🙏🏾\u00a0you!\r\n"),
    ],
)
def test_it_normalizes(starter, text, expected):
    assert starter.normalize(text).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "lol omg",
        "my neighbour apologised to mum for the colour, bro",
        "what the f**k is this bulls**t, won&#39;t w0rk",
        "he is known for his wit.",
        "The board met on Tuesday to find the cause of the delay.",
        "The most common cause of house fires is cooking.",
        "The temple was built in 300 BC by the Greeks.",
        "We visited Angkor Wat on the second day of the trip.",
        "the dog wagged its tail",
        "they were late, and she never lets me drive",
        "he has a great wit",
        "see figure 2 and table 4",
        "ask Oluwaseun Adeyemi about Grindr and Reddit",
        "plan b is a U.S. u-turn",
        "the DA filed charges",
        "the Dem candidate won",
        "i have 2 dogs and 4 cats",
        "@ppl #ppl ppl@example.org https://example.org/ppl $PPL",
        "room 4, 2 to 4 pm, 1080p, v2.0, $2",
        "no se por que dice eso, pero no me importa",
        "dat is niet wat ik wil, maar ik ga wel",
        "ich bin im Haus und du bist da",
        "до завтра 🙂",
        "",
    ],
)
def test_it_leaves_alone(starter, text):
    assert starter.normalize(text).edits == []


@given(
    st.lists(
        st.text(st.characters(), max_size=6)
        | st.sampled_from(["u", " ", "PPL", "2mrw", "😀", "\ud83d", "İ", "some thing"]),
        max_size=12,
    ).map("".join)
)
def test_everything_outside_an_edit_comes_back(starter, text):
    result, rebuilt = starter.normalize(text), text
    for edit in reversed(result.edits):
        assert text[edit.start : edit.end] == edit.original and 0 < edit.confidence <= 1
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert rebuilt == result.text
    assert starter.normalize_many(["x y", text, "u"])[1] == result


def test_no_spelling_of_a_slur_is_mended_into_one(starter):
    slurs = read_words(english.FOLDER / "never-write.txt")
    spellings = [
        spelling for slur in slurs for spelling in (slur + slur[-1] * 3, slur[:-1], slur + "z", slur, slur + "s")
    ]
    edits = [edit for result in starter.normalize_many(spellings, threshold=0, alternatives=3) for edit in result.edits]
    written = {
        form for edit in edits for form in (edit.replacement, *(other.replacement for other in edit.alternatives))
    }
    assert written and not {word.removesuffix("s") for form in written for word in form.split()} & set(slurs)
    assert not set(starter.lexicon) & set(slurs)


def test_acronyms_are_a_kind_of_their_own(starter):
    result = starter.normalize("tbh idk what u want, lol")
    assert result.text == "to be honest i don't know what you want, lol"
    assert [edit.kind for edit in result.edits] == ["acronym", "acronym", "spelling"]
    assert starter.normalize("my bff is here", kinds=["spelling"]).edits == []
    assert starter.normalize("tbh u", kinds="acronym").text == "to be honest u"
    assert starter.normalize("IDK, it is dull AF").text == "I don't know, it is dull as fuck"


def test_options(starter):
    assert starter.normalize("thx u", protect=["THX"]).text == "thx you"
    assert starter.normalize("Brb u", pin={"brb": "be right back", "u": "thee"}).text == "Be right back thee"
    assert starter.normalize("thx u", threshold=1).text == "thx u"
    (edit,) = starter.normalize("i think ur good", alternatives=2).edits
    assert {"your", "you're"} <= {edit.replacement, *(other.replacement for other in edit.alternatives)}
    assert starter.normalize("i think ur good", alternatives=10**30).edits[0].alternatives
    assert Normalizer.load(never_write=["you"]).normalize("ppl like u").text == "people like u"
    for bad in ({"threshold": 2}, {"protect": "thx"}, {"treshold": 0.5}):
        with pytest.raises((ValueError, TypeError)):
            starter.normalize("thx", **bad)


def test_a_column_keeps_its_missing_values(starter):
    missing = float("nan")
    assert starter.normalize_column(["thx", None, missing, "ok"]) == ["thanks", None, missing, "ok"]


def test_threads_agree_while_the_memory_of_unseen_words_turns_over(starter, monkeypatch):
    posts = [f"so goo{'o' * (n % 30)}{'d' * (1 + n // 30)} thx" for n in range(200)]
    expected = starter.normalize_many(posts)
    monkeypatch.setattr(reader, "_MAX_UNSEEN", 20)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(Normalizer.load().normalize, posts)) == expected


def test_the_starter_is_small_and_holds_nothing_private(starter):
    assert sum(path.stat().st_size for path in english.STARTER.iterdir()) <= 30_000_000
    counts = starter.snapshot.counts
    assert counts.frequency.min() >= 10 and min(counts.near.data.min(), counts.far.data.min()) >= 2
    labelled = starter.snapshot.part("ranker")["labelled.variants"].tobytes().decode().split()
    assert not [
        word for word in {*counts.words, *labelled} - {EDGE, *PLACEHOLDERS} if re.search(r"@\w|\w://|^www\.\w", word)
    ]
    assert not Model(english.STARTER).manifest().slices
