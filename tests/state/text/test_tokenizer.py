import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.text.characters import fold
from state.text.keys import KeyIndex, keys_of
from state.text.tokenizer import tokenize

PIECES = [*"aB2 .@#:/'’-_&;<3)$\n\u200d\ufe0f\u20e3👩🏽🇧é語", "http://", "www.", ".com"]
SOCIAL = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def pieces(text):
    tokens = tokenize([text])
    return [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def words(text):
    tokens = tokenize([text])
    return tokens.spell(np.arange(len(tokens.keys)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hey!!@ann_b #go $AAPL", "hey !! @ann_b #go $AAPL"),
        ("(see https://a.example/x?y=1&z=2).", "( see https://a.example/x?y=1&z=2 ) ."),
        ("at example.org/u or www.b.example", "at example.org/u or www.b.example"),
        ("write a.b+c@mail.example, ok", "write a.b+c@mail.example , ok"),
        ("@ann.bsky.social @bo@town.example", "@ann.bsky.social @bo@town.example"),
        ("1,000.50 at 9:30 on 3/4", "1,000.50 at 9:30 on 3/4"),
        ("ok:-) bye:D <33 -_- re:post", "ok :-) bye :D <33 -_- re : post"),
        ("hi👨‍👩‍👧👍🏿🇳🇿🇫🇷1️⃣", "hi 👨‍👩‍👧 👍🏿 🇳🇿 🇫🇷 1️⃣"),
        ("won’t o'clock 'quoted' x-ray w/ b/c", "won’t o'clock ' quoted ' x-ray w/ b/c"),
        ("salt&amp;pepper won&#39;t", "salt &amp; pepper won&#39;t"),
        ("**see u** <u>so</u><br/>~~no~~ _ok_", "** see u ** <u> so </u> <br/> ~~ no ~~ _ ok _"),
        ("what the f*** is this s**t, *sigh*", "what the f*** is this s**t , * sigh *"),
        ("привет, नमस्ते 你好ok", "привет , नमस्ते 你 好 ok"),
    ],
)
def test_splits(text, expected):
    assert pieces(text) == expected.split()


def test_words_are_folded_and_private_ones_replaced():
    text = "WON’T @ann http://a.example a@b.example 5551234567 ?????? " + "z" * 50
    assert words(text) == ["won't", "<mention>", "<link>", "<address>", "<number>", "???", "<long>"]


def test_reddit_handles_are_mentions():
    assert words("thanks u/Some_One-9 and /u/other, u/me") == [
        "thanks",
        "<mention>",
        "and",
        "/",
        "<mention>",
        ",",
        "u/me",
    ]


@given(st.lists(st.text() | SOCIAL, max_size=5))
def test_spans_cover_all_but_white_space_and_keys_match_words(posts):
    tokens = tokenize(posts)
    assert (tokens.starts < tokens.ends).all() and (tokens.ends[:-1] <= tokens.starts[1:]).all()
    assert (keys_of(tokens.spell(np.arange(len(tokens.keys)))) == tokens.keys).all()
    for number, post in enumerate(posts):
        own, origin = slice(*tokens.offsets[number : number + 2]), tokens.characters.offsets[number]
        found = [
            post[start - origin : end - origin] for start, end in zip(tokens.starts[own], tokens.ends[own], strict=True)
        ]
        assert found == pieces(post)
        assert "".join(found) == "".join(c for c in post if not c.isspace() and c >= " " and c not in "\u200b\ufeff")


@pytest.mark.parametrize(
    "unit",
    ["a.", "a@", "a@b ", "&", "&a", "<", ":-", "a://.", "^_", "@a.", "👩\u200d", "1,", "#", "a*", "*", "u/", "<a"],
)
def test_repetitive_text_is_read_to_its_end(unit):
    """A million repeats: a quadratic scan would run into the test's time limit."""
    text = unit * 1_000_000
    assert tokenize([text]).ends[-1] == len(text.rstrip())


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(0, 200), max_size=80), max_size=4))
def test_key_index_agrees_with_a_dict(batches):
    index, oracle = KeyIndex(), {}
    for batch in batches:
        keys = np.array(batch, np.int64)
        assert index.find(keys).tolist() == [oracle.get(key, -1) for key in batch]
        assert index.add(keys).tolist() == [oracle.setdefault(key, len(oracle)) for key in batch]
    assert index.keys().tolist() == list(oracle)


@pytest.mark.parametrize("word", ["İyi", "ΟΔΟΣ", "Don’t", "DON`T", "Straße"])
def test_labels_and_tokens_fold_case_alike(word):
    assert tokenize([word]).spell(np.arange(1)) == [fold(word)]
