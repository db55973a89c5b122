import gzip
import io
import json
import pickle
import sqlite3
import tarfile
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from state.errors import TmrwError

POSTS = ["we r at the lake", "thx for the ride home", "dunno wat u want"]
MOMENT = datetime(2019, 3, 5, 9, 15)
FRAME = pd.DataFrame({"id": [1, 2, 3], "text": POSTS, "created_at": MOMENT, "user": "ann"})


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def zipped(members):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in members.items():
                archive.writestr(path, content)

    return saved(save)


def workbook(sheets, **layout):
    def save(buffer):
        with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
            for title, frame in sheets.items():
                frame.to_excel(writer, sheet_name=title, **layout)

    return saved(save)


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, lambda content: zipped({"a/posts": content})])
@pytest.mark.parametrize("save", [FRAME.to_parquet, FRAME.to_excel, FRAME.to_csv])
def test_a_table_is_told_by_its_content(read, save, wrap):
    assert read(wrap(saved(save))) == POSTS
    assert read.times == [MOMENT.replace(tzinfo=UTC).timestamp()] * 3 and read.authors == ["ann"] * 3


def test_parquet_with_structs_nulls_and_another_name(read):
    rows = [{"tags": ["a"], "post": {"words": post, "n": 1}} for post in [*POSTS, None]]
    content = saved(lambda buffer: pq.write_table(pa.Table.from_pylist(rows), buffer))
    assert read(content) == POSTS and "column post.words" in read.said and read.skipped == {"empty": 1}
    assert read(content, text_field="post.n") == ["1"] * 4
    assert read(saved(FRAME[:0].to_parquet)) == [] and "nothing was read" in read.said


def test_a_workbooks_sheets(read):
    notes = pd.DataFrame({"About": ["these were collected by hand", "and are not to be shared"]})
    sheets = {"Notes": notes, "May": FRAME[:2], "Empty": pd.DataFrame(), "June": FRAME[2:]}
    assert read(workbook(sheets, startrow=2, startcol=1)) == POSTS and "2 of its 4 sheets: May, June" in read.said
    assert read(workbook({"a": FRAME}, header=False, index=False)) == POSTS


def test_an_archives_members(read):
    members = {
        "README.txt": "this is no post",
        "__MACOSX/._b.csv": b"\0\5\26\7",
        "a.jsonl.gz": gzip.compress(json.dumps({"text": POSTS[0]}).encode()),
        "b.csv": FRAME[1:].to_csv(),
        "labels.csv": "id,label\n1,0\n2,1\n",
        "manifest.json": '{"version": 2}',
        "photo.jpg": b"\xff\xd8\xff\xe0",
    }
    assert read(zipped(members)) == POSTS and "passed over" in read.said and "labels.csv has no" in read.said


def test_only_the_tweets_of_an_archive_from_x(read):
    def script(name, item):
        return f"window.YTD.{name}.part0 = {json.dumps([item], indent=1)}"

    members = {
        "data/tweets.js": script("tweets", {"tweet": {"full_text": "mine"}}),
        "data/direct-messages.js": script("direct_messages", {"text": "a secret"}),
    }
    assert read(zipped(members)) == ["mine"]


def tar(buffer):
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("posts.txt"))


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table posts (text)")
    return connection.serialize()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (saved(FRAME.to_feather), "Feather"),
        (saved(FRAME.to_orc), "ORC"),
        (saved(lambda buffer: np.save(buffer, [1])), "NumPy"),
        (saved(tar), "Tape Archive"),
        (pickle.dumps(POSTS, 4), "Pickle"),
        (database(), "SQLite"),
        (b"%PDF-1.4\n1 0 obj\n", "Portable Document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), r"\.xls"),
        (zipped({"mimetype": "", "content.xml": ""}), "OpenDocument"),
        (zipped({"word/document.xml": ""}), "Word"),
        (zipped({"a.zip": zipped({"a.txt": "hi"})}), "archive inside an archive"),
        (zipped({"a.png": "", "b.png": ""}), "holds no file of text"),
        (np.random.default_rng(0).bytes(3000), "binary data"),
        (saved(FRAME.to_parquet)[:-9], "damaged or unfinished Parquet"),
        (saved(FRAME.to_excel)[:-99], "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(read, content, named):
    with pytest.raises(TmrwError, match=named):
        read(content)


@pytest.mark.parametrize("opening", ["BMW", "MZ", "ID3", "GIF89a", "PAR1 ", "PK", "RIFF", "ORC", "été"])
def test_text_may_open_like_a_binary_format(read, opening):
    assert read(f"{opening} is here\n".encode() + b"caf\xe9\n") == [f"{opening} is here"]
