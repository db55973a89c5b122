import csv
import io
import json
import signal
import subprocess
import threading
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.errors import TmrwError
from stream.commands.running import write
from stream.formats.options import ReadOptions
from stream.kafka.connection import Cluster
from stream.outputs import workbook
from stream.outputs.job import Job
from stream.sources.files import FileSource
from tests.harness import eventually, tmrw

LONG_ID = 1234567890123456789


@pytest.fixture
def normalize(starter, tmp_path, monkeypatch):
    """Returns the target's path, or what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(name, content=None, to=None, as_json=False, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        reading = ReadOptions(**options)
        chunks = Job(FileSource(name, reading), reading, to, as_json, lambda: starter).output(threading.Event())
        return write(chunks, to) or tmp_path / to if to else b"".join(chunks).decode()

    return run


def lines_of(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def cells_of(path, title=None):
    book = openpyxl.load_workbook(path)
    return [list(row) for row in (book[title] if title else book.active).values]


def test_every_record_gives_a_line(normalize):
    assert normalize("p.csv", "id,text\n1,thx\n2,\n,\n\n3,ppl\n") == "thanks\n\n\npeople\n"
    content = lines_of({"text": "thx"}, {"text": ""}, {"text": None}, {"delete": {}}) + '{"cut\n\n{"text": "ppl"}\n'
    assert normalize("p.jsonl", content) == "thanks\n\n\n\n\npeople\n"
    skipped = [json.loads(line).get("skipped") for line in normalize("p.jsonl", as_json=True).splitlines()]
    assert skipped == [None, "empty", "null", "delete", "malformed", None]


@pytest.mark.parametrize("to", ["o.csv", "o.jsonl", "o.xlsx", "o.parquet"])
@pytest.mark.parametrize("row", [b"2,ann,it\x92s ppl", b"2,Ren\xe9,ppl"])
def test_a_file_is_utf_8_or_is_not_written(normalize, tmp_path, row, to):
    with pytest.raises(TmrwError, match=r"record 2 of p\.csv is not utf-8 text: give --encoding"):
        normalize("p.csv", b"id,by,text\n1,bo,thx\n" + row, to)
    assert [path.name for path in tmp_path.iterdir()] == ["p.csv"]
    assert row.decode("cp1252") in normalize("p.csv", to="o.csv", encoding="cp1252").read_text("utf-8")


def test_sentiment140_comes_out_as_utf_8(normalize):
    row = b'"0","14","Tue Mar 05 02:15:00 PDT 2019","NO_QUERY","ann","caf\xe9 thx"\n'
    assert normalize("p.csv", row, "o.csv").read_text("utf-8").endswith("café thx,café thanks\n")


@pytest.mark.parametrize(
    ("name", "content", "as_json"),
    [("p.csv", "text\nthx\n", True), ("p.txt", "thx\n", False), ("p.csv", '{"text": "thx"}\n', False)],
)
def test_the_input_is_not_replaced_by_less_than_it_held(normalize, tmp_path, name, content, as_json):
    (tmp_path / f"link-{name}").symlink_to(name)
    for to in (name, f"link-{name}"):
        with pytest.raises(TmrwError, match="is the input"):
            normalize(name, content, to, as_json)
    assert (tmp_path / name).read_text() == content


def test_parquet_keeps_its_columns_and_types(normalize, tmp_path):
    frame = pd.DataFrame(
        {
            "id": pd.array([LONG_ID, None], "Int64"),
            "kind": pd.Categorical(["a", "b"]),
            "text": ["thx", None],
            "at": pd.to_datetime([1, 2], utc=True),
            "tags": [["x"], []],
        },
        index=pd.Index(["r", "s"], name="row"),
    )
    frame.to_parquet(tmp_path / "p.parquet")
    before = pd.read_parquet(tmp_path / "p.parquet")
    after = pd.read_parquet(normalize("p.parquet", to="p.parquet"))
    pd.testing.assert_frame_equal(after, before.assign(normalized=["thanks", None]))


def test_json_becomes_typed_parquet(normalize):
    first = {"id": LONG_ID, "text": "thx", "n": 1, "by": {"a": 1}, "mixed": 1, "wide": LONG_ID, "none": {}}
    last = {"id": 2, "text": "ppl", "n": 0.5, "by": {"b": "x"}, "mixed": "y", "wide": 0.5, "late": True}
    filler = [{"text": "", "pad": "p" * 1000}] * 300  # So that the two are read in different batches.
    table = pq.read_table(normalize("p.jsonl", lines_of(first, *filler, last), "o.parquet")).drop_columns("pad")
    assert table.take([0, 301]).to_pydict() == {
        "id": [LONG_ID, 2],
        "text": ["thx", "ppl"],
        "n": [1.0, 0.5],
        "by": [{"a": 1, "b": None}, {"a": None, "b": "x"}],
        "mixed": ["1", "y"],
        "wide": [str(LONG_ID), "0.5"],
        "none": ["{}", None],
        "late": [None, True],
        "normalized": ["thanks", "people"],
    }
    assert table.column_names[-1] == "normalized"


def test_csv_gives_numbers_only_where_nothing_changes(normalize):
    content = f"id,zip,n,text\n{LONG_ID},007,1.5,12\n2,123,,thx\n"
    assert pq.read_table(normalize("p.csv", content, "o.parquet")).to_pydict() == {
        "id": [LONG_ID, 2],
        "zip": ["007", "123"],
        "n": [1.5, None],
        "text": ["12", "thx"],
        "normalized": ["12", "thanks"],
    }
    assert cells_of(normalize("p.csv", to="o.xlsx"))[1] == [str(LONG_ID), "007", 1.5, "12", "12"]


def test_typed_values_reach_a_workbook_and_come_back(normalize, tmp_path):
    row = {
        "at": datetime(2019, 3, 5, 9, 15, tzinfo=UTC),
        "day": date(2019, 3, 5),
        "price": Decimal("1.50"),
        "ok": True,
        "tags": ["a"],
        "text": "=1+1 \a_x0041_ thx",
    }
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "p.parquet")
    book = openpyxl.load_workbook(normalize("p.parquet", to="o.xlsx"))
    assert [cell.data_type for cell in book.active[2]] == ["d", "d", "n", "b", "s", "s", "s"]
    [back] = pq.read_table(normalize("o.xlsx", to="back.parquet")).to_pylist()
    assert (back["at"], back["price"], back["ok"]) == (datetime(2019, 3, 5, 9, 15), 1.5, True)
    assert back["normalized"] == back["tmrw_normalized"] == back["text"].replace("thx", "thanks")
    assert back["text"] == row["text"]


def test_a_workbook_keeps_its_sheets_apart(normalize, tmp_path):
    with pd.ExcelWriter(tmp_path / "p.xlsx") as writer:
        pd.DataFrame({"text": ["thx"], "n": [1]}).to_excel(writer, sheet_name="May", index=False)
        pd.DataFrame({"text": ["ppl"]}).to_excel(writer, sheet_name="June", index=False)
    path = normalize("p.xlsx", to="o.xlsx")
    assert cells_of(path, "May") == [["text", "n", "normalized"], ["thx", 1, "thanks"]]
    assert cells_of(path, "June") == [["text", "normalized"], ["ppl", "people"]]
    assert normalize("p.xlsx", to="o.csv").read_text() == "text,n,normalized\nthx,1,thanks\nppl,,people\n"
    with pytest.raises(TmrwError, match="is the input"):
        normalize("p.xlsx", to="p.xlsx")


def test_what_a_workbook_cannot_hold_is_refused(normalize, monkeypatch):
    with pytest.raises(TmrwError, match="32,767 characters"):
        normalize("p.jsonl", lines_of({"text": "a", "bio": "b" * 40_000}), "o.xlsx")
    monkeypatch.setattr(workbook, "MAX_ROWS", 3)
    with pytest.raises(TmrwError, match="holds 3 rows"):
        normalize("p.txt", "a\nb\nc\n", "o.xlsx")


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_pandas_json_comes_back_in_its_layout(normalize, orient):
    frame = pd.DataFrame({"n": [1, 2], "text": ["thx", "ppl"]})
    path = normalize("p.json", frame.to_json(orient=orient), "p.json")
    assert pd.read_json(path, orient=orient)[["n", "normalized"]].values.tolist() == [[1, "thanks"], [2, "people"]]


def test_a_chat_export_keeps_all_else_and_a_page_gives_a_row_for_each_post(normalize):
    export = {"name": "club", "messages": [{"id": 1, "text": "thx"}, {"id": 2, "text": ""}]}
    written = json.loads(normalize("p.json", json.dumps(export), "o.json").read_text())
    assert written["name"] == "club" and [item.get("normalized") for item in written["messages"]] == ["thanks", None]
    page = {"data": [{"id": "1", "text": "thx"}, {"id": "2", "text": "=ppl"}]}
    rows = list(csv.reader(io.StringIO(normalize("p.jsonl", lines_of(page), "o.csv").read_text())))
    assert [row[:2] for row in rows] == [["id", "text"], ["1", "thx"], ["2", "'=ppl"]] and rows[1][2] == "thanks"


@pytest.mark.parametrize("to", ["o.tsv", "o.csv"])
def test_a_tsv_from_pandas_whose_first_quote_comes_late(normalize, to):
    texts = ["hello"] * 70 + ['"thx" she said']
    path = normalize("p.tsv", pd.DataFrame({"text": texts}).to_csv(sep="\t"), to)
    last = pd.read_csv(path, sep="\t" if to == "o.tsv" else ",").iloc[-1]
    assert (last["text"], last["normalized"]) == (texts[-1], '"thanks" she said')


def test_json_in_a_tsv_stays_as_it_was(normalize):
    assert normalize("p.tsv", '1\t{"text":"thx"}\n', "o.tsv").read_text() == '1\t{"text":"thx"}\tthanks\n'


KEYS = st.sampled_from(["text", "data", "messages", "columns", "schema", "0", "1", "", "normalized"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "thx for all that", "\0"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(
    st.lists(st.dictionaries(KEYS, VALUES, max_size=3), max_size=3).map(lambda records: lines_of(*records))
    | st.lists(st.sampled_from([*',;\t"\r\n\n1', "text", "so it goes", '{"text":"a"}']), max_size=20).map("".join),
    st.sampled_from(["p", "p.csv", "p.tsv"]),
    st.sampled_from([None, "o", "o.tsv", "o.jsonl", "o.parquet", "o.xlsx"]),
    st.sampled_from([None, None, "2", "messages.text"]),
)
def test_any_file_is_written_or_refused_clearly(normalize, tmp_path, content, name, to, field):
    try:
        normalize(name, content, to, text_field=field)
    except TmrwError as error:
        assert str(error).startswith(name)
    assert not list(tmp_path.glob(".*"))


def test_other_changes_of_format(normalize, tmp_path):
    assert normalize("p.csv", "id,text\n1,thx\n", "o.tsv").read_text() == "id\ttext\tnormalized\n1\tthx\tthanks\n"
    assert json.loads(normalize("p.csv", to="o.json").read_text())[0]["normalized"] == "thanks"
    assert normalize("p.txt", "thx\r\n", "o.csv").read_text() == "text,normalized\nthx,thanks\n"
    assert normalize("p.txt", to="o.txt").read_bytes() == b"thanks\r\n"
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("a.csv", "id;text\n" + "1;hi\n" * 60_000 + "2;thx\n")
    assert normalize("p.zip", to="o.csv").read_text().endswith("1;hi;hi\n2;thx;thanks\n")
    with pytest.raises(TmrwError, match=r"cannot write \.xls"):
        normalize("p.csv", to="o.xls")


def test_parquet_through_a_pipe():
    assert tmrw("normalize", stdin=pd.DataFrame({"text": ["thx"]}).to_parquet()) == "thanks\n"


@pytest.mark.parametrize("source", ["pipe", "topic"])
def test_a_signal_leaves_the_target_as_it_was(request, processes, tmp_path, source):
    (folder := tmp_path / "out").mkdir()
    (folder / "clean.txt").write_text("precious")
    name = "-"
    if source == "topic":
        cluster = Cluster.parse(name := request.getfixturevalue("topic"))
        cluster.create_topic(cluster.topic, 1)
        producer = cluster.producer()
        for _ in range(1000):
            producer.send(cluster.topic, b"thx ppl " * 1000)
        producer.close()
    process = processes.start("normalize", name, "--exit-at-end", "--to", folder / "clean.txt", stdin=subprocess.PIPE)
    eventually(lambda: len(list(folder.iterdir())) == 2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(20) == 1 and "was not written" in process.output()
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]
