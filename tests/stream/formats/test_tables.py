import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from state.errors import TmrwError
from stream.formats.documents import Document
from stream.formats.options import ReadOptions

POSTS = ["we r at the lake", "thx for the ride home", "dunno wat u want"]


def table(header, row):
    return "".join(f"{line}\n" for line in [*header, *(row.format(n=n, post=post) for n, post in enumerate(POSTS))])


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        ("p.csv", table(["Nr,Place,Remark,Mood"], "{n},New York City,{post},Very Good"), "Remark"),
        ("p", table(["Nr;Remark"], "{n};{post}"), "Remark"),
        ("p.csv", table(["Survey", "", "Nr,What did you think of it?"], "{n},{post}"), "What did you think of it?"),
        ("p.csv", table(["Nr,kind,Remark"], "{n},tweet,{post}"), "Remark"),
        ("p.csv", table([",0"], "{n},{post}"), "0"),
        ("p.csv", table(["Remark"], "{post}"), "Remark"),
        ("p.csv", table([], '"{post}"'), "1"),
        ("p.csv", table([], "spam,{post}"), "2"),
        ("p.csv", table([], "{post},not a complaint"), "1"),
        ("p", table([], "spam\t{post}"), "2"),
        ("p.tsv", table([], "{n}\tTue Mar 05 09:15:00 +0000 2019\t{post}"), "3"),
        ("p.tsv", table([], '{n}\t2019-03-05\t{{"id":{n},"text":"{post}","lang":"en"}}'), "3"),
    ],
)
def test_the_one_column_of_prose_is_read_and_named(read, name, content, column):
    assert read(content, name) == POSTS and read.said.endswith(f"the posts are in column {column}")


def test_several_columns_of_prose_are_named_and_the_advice_works(read):
    content = table(["nr,question,answer"], "{n},what do u say to {n},{post}")
    with pytest.raises(TmrwError, match="several columns of text: question, answer"):
        read(content, "p.csv")
    assert read(content, "p.csv", text_field="answer") == read(content, "p.csv", text_field="3") == POSTS


def test_json_in_a_cell(read):
    content = table([], '{n}\t2019-03-05\t{{"id":{n},"text":"{post}","by":{{"bio":"b{n}"}}}}')
    assert read(content, "p.tsv", text_field="3", time_field="2") == POSTS and read.times == [1551744000] * 3
    assert read(content, "p.tsv", text_field="3.by.bio") == ["b0", "b1", "b2"]


def test_joined_files_repeat_their_header(read):
    assert read(table(["id,text"], "{n},{post}") * 2, "p.csv") == POSTS * 2


def test_snscrapes_entities_in_a_table(read):
    assert read("id,rawContent\n1,u &amp; me &lt;3\n") == ["u & me <3"]


@pytest.mark.parametrize("place", [0, 5, 300, 698, 699])
@pytest.mark.parametrize("later", ["plain", '"quoted, with a comma"', '"two\nlines"', 'a nail of 5"'])
@pytest.mark.parametrize("row", ["{},{},en", "{},en,{}"])
def test_a_stray_quote_stays_in_its_row(read, place, later, row):
    cells = [f"post number {n}" for n in range(700)]
    cells[place], cells[650] = '"so it goes', later
    header = "id,text,lang" if row.endswith("en") else "id,lang,text"
    texts = read("\n".join([header, *(row.format(n, cell) for n, cell in enumerate(cells)), ""]), "p.csv")
    cells[650] = later[1:-1] if later.startswith('"') else later
    # In the very last cell, an open quote is more likely a quoted cell that is still being written.
    if place == 699 and not row.endswith("en"):
        cells[place] = "so it goes"
    assert texts == cells


def test_endless_unclosed_quotes_are_refused(read):
    with pytest.raises(TmrwError, match="unclosed quotes"):
        read("id,text\n" + "1,ok\n" * 60 + '1,a","b\n' * 5000, "p.csv")


def test_a_quoted_tsv_whose_sample_ends_inside_a_cell(read):
    assert read("id\ttext\n" + '1\t"a\nb"\n' * 80, "p.tsv") == ["a\nb"] * 80


@given(st.lists(st.text('ab1, "\n', min_size=1, max_size=12).filter(str.strip), min_size=1), st.integers(1, 30))
def test_well_formed_csv_is_read_exactly_however_it_arrives(texts, size):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("id", "text", "n"), *((n, text, 1) for n, text in enumerate(texts))])
    content = buffer.getvalue()
    document = Document("p.csv", (content[at : at + size] for at in range(0, len(content), size)), ReadOptions())
    assert [text for records in document.records() for text in document.batch(records).texts] == texts


def test_json_records_with_one_field_of_prose(read):
    assert read(json.dumps([{"nr": n, "Remark": post, "by": "Ann Lee"} for n, post in enumerate(POSTS)])) == POSTS
    assert read.said.endswith("the field Remark")
