import bz2
import gzip
import json
import lzma
import math

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from state.errors import TmrwError
from stream.formats import times
from stream.formats.documents import Document
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions

WHEN, TWITTER_TIME, ISO_TIME = 1551777300, "Tue Mar 05 09:15:00 +0000 2019", "2019-03-05T09:15:00.000Z"
COMMIT = {
    "operation": "create",
    "collection": "app.bsky.feed.post",
    "record": {"text": "a & b", "createdAt": "1999-01-01"},
}
STATUS = {"account": {}, "created_at": ISO_TIME, "content": "<p>a <span>&amp;</span><span></span> b</p>"}
EDITED = {"id": "2", "text": "second", "edit_history_tweet_ids": ["1", "2"]}
POSTS = {
    "generic": {"Text": "a & b", "timestamp": WHEN * 1000},
    "v1.1": {"id_str": "1", "created_at": TWITTER_TIME, "text": "a…", "extended_tweet": {"full_text": "a &amp; b"}},
    "v1.1 retweet": {
        "id_str": "1",
        "created_at": TWITTER_TIME,
        "text": "RT",
        "retweeted_status": {"full_text": "a &amp; b"},
    },
    "v2": {"data": {"id": "1", "text": "a…", "note_tweet": {"text": "a &amp; b"}, "created_at": ISO_TIME}},
    "v2 page with a retweet": {
        "data": [
            {"id": "2", "text": "RT", "created_at": ISO_TIME, "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
        ],
        "includes": {"tweets": [{"id": "1", "text": "a &amp; b"}]},
    },
    "twarc flattened": {"id": "1", "author_id": "5", "text": "a &amp; b", "created_at": ISO_TIME},
    "archive": {"tweet": {"id_str": "1", "full_text": "a &amp; b", "created_at": TWITTER_TIME}},
    "jetstream": {"did": "d", "time_us": WHEN * 10**6, "kind": "commit", "commit": COMMIT},
    "jetstream v2": {"$type": "message", "payload": {"seq": 1, "time": ISO_TIME, **COMMIT}},
    "mastodon boost": {"account": {}, "created_at": ISO_TIME, "content": "", "reblog": STATUS},
    "mastodon frame": {"stream": ["public"], "event": "update", "payload": json.dumps(STATUS)},
    "snscrape": {"_type": "snscrape.modules.twitter.Tweet", "date": ISO_TIME, "rawContent": "a &amp; b"},
    "v1.1 search": {"statuses": [{"id": 1, "created_at": TWITTER_TIME, "text": "a &amp; b", "user": {"id": 1}}]},
    "telegram": {"date_unixtime": str(WHEN), "date": "1999-01-01", "text": ["a & ", {"type": "bold", "text": "b"}]},
    "kafka connect": {"schema": {"type": "struct"}, "payload": {"text": "a & b", "time": WHEN}},
    "reddit": {"body": "a &amp; b", "created_utc": str(WHEN)},
}


@pytest.mark.parametrize("record", POSTS.values(), ids=POSTS)
def test_each_network_as_lines_as_an_array_and_as_a_message(read, record):
    array = json.dumps([record] * 2, indent=2)
    for content in (
        f"{json.dumps(record)}\r\n" * 2,
        array,
        f"window.YTD.tweets.part0 = {array}",
        f"Grailbird.data.tweets_2019_03 = \n {array}",
        json.dumps(record, indent=1) * 2,
    ):
        assert read(content) == ["a & b"] * 2 and read.times == [WHEN] * 2
    assert read_messages([json.dumps(record).encode()], ReadOptions()).texts == ["a & b"]


@pytest.mark.parametrize(
    ("reason", "value"),
    [
        ("null", None),
        ("null", {"text": None}),
        ("malformed", {"text": 5}),
        ("malformed", b'{"text": "cut'),
        ("malformed", b'{"a":' * 100_000),
        ("undecodable", b"caf\xe9"),
        ("oversized", b"a" * 100_001),
        ("empty", b" "),
        ("no_text", {"id": 1}),
        ("delete", {"delete": {"status": {"id_str": "1"}}}),
        ("notice", {"limit": {"track": 5}}),
        ("notice", {"meta": {"result_count": 0}}),
        ("edit", {"data": EDITED, "matching_rules": []}),
        ("private", STATUS | {"visibility": "private"}),
        ("private", {"account": {}, "visibility": "public", "reblog": STATUS | {"visibility": "private"}}),
        ("private", {"event": "update", "payload": json.dumps(STATUS | {"visibility": "direct"})}),
        ("notice", {"did": "d", "time_us": 1, "kind": "account", "account": {}}),
        ("delete", {"did": "d", "time_us": 1, "commit": {"operation": "delete", "collection": "app.bsky.feed.post"}}),
        ("notice", {"did": "d", "time_us": 1, "commit": COMMIT | {"collection": "app.bsky.feed.like"}}),
        ("edit", {"$type": "message", "payload": {"seq": 1, **COMMIT, "operation": "update"}}),
        ("notice", {"$type": "message", "payload": {"$type": "x#info", "name": "OutdatedCursor"}}),
        ("notice", {"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"}),
        ("delete", {"event": "delete", "payload": "12"}),
        ("edit", {"event": "status.update", "payload": json.dumps(STATUS)}),
        ("delete", {"body": "[removed]", "created_utc": 1}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_record_with_no_post_is_counted_by_reason(reason, value):
    batch = read_messages(
        [json.dumps(value).encode() if isinstance(value, dict) else value, b"{hugs} next"], ReadOptions()
    )
    assert batch.skipped() == {reason: 1} and batch.texts == ["{hugs} next"]


@pytest.mark.parametrize(
    ("record", "author"),
    [
        ({"text": "a", "User_ID": 7, "username": "ann"}, "7"),
        ({"text": "a"}, None),
        ({"id_str": "1", "text": "a", "user": {"id_str": "7", "screen_name": "ann"}}, "7"),
        ({"id_str": "1", "user": {"id": 8}, "retweeted_status": {"text": "a", "user": {"id": 7}}}, "7"),
        (POSTS["twarc flattened"], "5"),
        (POSTS["jetstream"], "d"),
        ({"$type": "message", "payload": {"seq": 1, "did": "d", **COMMIT}}, "d"),
        (STATUS | {"account": {"id": "7"}}, "7"),
        (POSTS["reddit"] | {"author": "ann"}, "ann"),
        (POSTS["reddit"] | {"author": "[deleted]"}, None),
        ({"rawContent": "a", "user": {"username": "ann"}}, "ann"),
        ({"content": "a", "author": {"id": "7", "name": "ann"}}, "7"),
        ({"text": "a", "from": "Ann", "from_id": "user7"}, "user7"),
        ('"0","14","Tue Mar 05 02:15:00 PDT 2019","NO_QUERY","ann","a"', "ann"),
    ],
)
def test_a_post_names_its_author(record, author):
    value = record if isinstance(record, str) else json.dumps(record)
    assert read_messages([value], ReadOptions()).authors == [author]


def test_a_table_names_its_authors():
    document = Document("-", iter(["Screen Name,text\nann,a\nbo,\n,b\n"]), ReadOptions())
    assert document.batch(next(document.records())).authors == ["ann", None]


def test_an_edited_post_is_read_once(read):
    original = {"id": "1", "text": "first", "edit_history_tweet_ids": ["1"]}
    assert read(json.dumps({"data": [EDITED]})) == read(json.dumps(EDITED)) == ["second"]
    assert read(f"{json.dumps(original)}\n{json.dumps(EDITED)}\n") == ["first"] and read.skipped == {"edit": 1}


def test_a_private_status_stays_out_however_it_is_read(read):
    statuses = [STATUS | {"content": name, "visibility": name} for name in ("public", "private", "unlisted", "direct")]
    table = "content,visibility\n" + "".join(f"{status['content']},{status['content']}\n" for status in statuses)
    for content, field in ((json.dumps(statuses), None), (json.dumps(statuses), "content"), (table, None)):
        assert read(content, text_field=field) == ["public", "unlisted"] and read.skipped == {"private": 2}


def test_padding_is_no_reason_to_skip_a_post():
    batch = read_messages([b'{"text": "thx\\u0000\\u0000"}', b"thx\0", "thx".encode("utf-16-le")], ReadOptions())
    assert batch.texts == ["thx\0\0", "thx\0"] and batch.skips == [(2, "undecodable")]


def test_text_traps(read):
    assert read('{"text": "a"},\r{"text": "b"},\r') == ["a", "b"]
    assert read('{"id_str": "1", "text": "x?a&copy=1 &amp;lt; \\ud83d"}\n') == ["x?a&copy=1 &lt; \ufffd"]
    assert read(json.dumps({"title": "a", "selftext": "[deleted]", "created_utc": 1})) == ["a"]
    assert read(json.dumps(STATUS | {"content": "<p>a<br />b</p><p>c</p>"})) == ["a\nb\nc"]
    assert read(b"\xef\xbb\xbfa\xe2\x80\xa8b\n\n\xff\nlast") == ["a\u2028b", "last"]
    assert read.skipped == {"empty": 1, "undecodable": 1}


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_compression_is_told_by_content(read, compress):
    assert read(compress(b"one\n") + compress(b"two\n")) == ["one", "two"]
    with pytest.raises(TmrwError, match="cannot read"):
        read(compress(b"one\n" * 1000)[:-5])


def test_a_reddit_dump_with_its_long_window(read):
    writer = zstandard.ZstdCompressor(
        compression_params=zstandard.ZstdCompressionParameters(window_log=31)
    ).compressobj()
    assert read(writer.compress(b'{"body": "hi", "created_utc": 1}\n') + writer.flush(), "RC.zst") == ["hi"]


@pytest.mark.parametrize("name", ["posts.csv", "posts"])
@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"a, b"\n2,"c\nd"\n',
        '\ufeffID;Tweet;Likes\r\n1;a, b;3\r\n;;\r\n2;"c\nd";4\r\n',
        'My export,\n\nid,Content\n1,a, b\n2,"c\nd"\n3,\n4,\n',
        'Body\tn\r"a, b"\t1\r"c\nd"\t2\r',
    ],
)
def test_tables(read, content, name):
    assert read(content, name) == ["a, b", "c\nd"]


def test_a_raw_tsv_and_sentiment140(read):
    assert read('id\ttext\n1\t"so it goes\n2\tnext\n') == ['"so it goes', "next"]
    row = b'"0","14","Tue Mar 05 02:15:00 PDT 2019","NO_QUERY","ann","caf\xe9, ok"\n'
    assert read(row * 2) == ["café, ok"] * 2 and read.times == [WHEN] * 2
    assert read_messages([row], ReadOptions()).texts == ["café, ok"]


def test_prose_is_not_taken_for_a_table_or_for_json(read):
    for lines in (
        ["call, text, whatever", "yes, no, maybe"],
        ["text", "me"],
        ["[sighs] ok", "{hugs}"],
        ["hi, ann", "hi, bo", "hi, cy"],
    ):
        assert read("\n".join(lines)) == lines


def test_named_fields_encodings_and_languages(read):
    assert read('{"a": {"B": ["hi"]}, "at": 5}', text_field="a.b.0", time_field="at") == ["hi"] and read.times == [5]
    assert read("1,hi\n2,ho\n", text_field="2") == ["hi", "ho"]
    assert read(
        "Words,lang\nhé,EN-gb\nho,fr\nhu,\n".encode("utf-16"), text_field="words", encoding="utf-16", lang="en"
    ) == ["hé", "hu"]
    assert read.skipped == {"language": 1}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('{"id": 1, "user": {"words": "hi"}}\n', "id, user.words"),
        ("id,words\n1,hi\n2,ho\n", "id, words"),
        ("1\thi there\n2\tho there\n3\thu\n", "no header"),
        ("hi there".encode("utf-16"), "--encoding"),
    ],
)
def test_a_file_with_no_text_says_what_it_has(read, content, named):
    with pytest.raises(TmrwError, match=named):
        read(content)


@pytest.mark.parametrize(
    "spelled",
    [
        WHEN,
        f"{WHEN}.0",
        "2019-03-05 10:15:00+01:00",
        "2019-03-05 09:15:00 UTC",
        "5.3.2019 09:15",
        "March 5, 2019 9:15 AM",
    ],
)
def test_time_spellings(spelled):
    assert times.seconds(spelled) == WHEN


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(TmrwError, match="day or month first"):
        times.seconds("03/05/2019")
    assert math.isnan(times.seconds_if_clear("03/05/2019"))


KEYS = st.sampled_from(
    [
        "text",
        "data",
        "tweet",
        "id",
        "id_str",
        "payload",
        "event",
        "commit",
        "time_us",
        "reblog",
        "account",
        "content",
        "body",
        "created_utc",
        "includes",
        "record",
        "operation",
    ]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.binary(max_size=30) | JSON.map(lambda value: json.dumps(value).encode()))
def test_any_message_gives_posts_or_a_reason(value):
    batch = read_messages([value], ReadOptions())
    assert batch.texts or batch.skips
    assert all(text.encode() for text in batch.texts)


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip),
        min_size=1,
        max_size=5,
    ),
    st.integers(1, 9),
    st.booleans(),
)
def test_json_is_read_alike_however_it_arrives(texts, size, as_array):
    records = [{"text": text} for text in texts]
    content = json.dumps(records, indent=1) if as_array else "\n".join(map(json.dumps, records))
    document = Document("-", (content[at : at + size] for at in range(0, len(content), size)), ReadOptions())
    assert [text for records in document.records() for text in document.batch(records).texts] == texts


@given(st.text(',;\t"\r\n{}[]:1a ', max_size=40), st.sampled_from(["", "text,", "id;text\n", '{"text":', "[{"]))
def test_any_file_is_read_or_refused_clearly(rest, opening):
    try:
        document = Document("-", iter([opening + rest]), ReadOptions())
        assert all(text.strip() for records in document.records() for text in document.batch(records).texts)
    except TmrwError as error:
        assert str(error).startswith("- ")
