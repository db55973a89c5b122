import json

import pandas as pd
import pytest

from state.errors import TmrwError
from stream.formats import documents, json_posts
from stream.formats.messages import read_messages
from stream.formats.options import ReadOptions

POSTS = ["we r at the lake", "thx for the ride home", "dunno wat u want"]
ITEMS = [{"id": n, "content": post, "author": {"id": f"a{n}"}} for n, post in enumerate(POSTS)]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrapper",
    [
        {"guild": {"name": "g"}, "messages": ITEMS, "messageCount": 3},
        {"meta": {"count": 3}, "results": ITEMS},
        {"chats": {"list": [{"name": "a", "messages": ITEMS[:1]}, {"name": "b", "messages": ITEMS[1:]}]}},
        {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": item} for item in ITEMS]}},
        {"shouts": ITEMS, "entities": {"hashtags": [{"text": "lake"}]}},
        {f"id{item['id']}": item for item in ITEMS},
    ],
)
def test_posts_inside_one_object(read, wrapper, indent):
    assert read(json.dumps(wrapper, indent=indent)) == POSTS and read.authors == ["a0", "a1", "a2"]


@pytest.mark.parametrize("column", ["text", "Remark"])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table", "list"])
def test_what_pandas_writes(read, orient, column):
    frame = pd.DataFrame({"id": [7, 8, 9], column: POSTS})
    content = json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    assert read(content) == read(content, text_field=column) == POSTS


def test_a_refusals_advice_works(read):
    content = json.dumps({"name": "club", "messages": [{"id": 1, "words": post} for post in POSTS]})
    with pytest.raises(TmrwError, match=r"messages\.words"):
        read(content)
    assert read(content, text_field="messages.words") == POSTS
    assert read_messages([content], ReadOptions(text_field="messages.words")).texts == POSTS

    content = json.dumps({"asked": ITEMS[:1], "answered": ITEMS[1:]})
    with pytest.raises(TmrwError, match=r"asked, answered.*--text-field asked"):
        read(content)
    assert read(content, text_field="asked") == POSTS[:1] and read(content, text_field="answered.content") == POSTS[1:]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_broken_object_is_refused_with_its_place(read, indent):
    content = json.dumps({"messages": ITEMS}, indent=indent)
    for broken in (content[:-20], content.replace('"id": 1', '"id": 1,')):
        with pytest.raises(TmrwError, match=r"is not JSON.*line \d+ column"):
            read(broken)
    with pytest.raises(TmrwError, match="is not JSON"):
        read("// an export\n" + json.dumps({"messages": ITEMS}, indent=1), "p.json")


def test_a_page_on_each_line(read):
    page = json.dumps({"statuses": ITEMS})
    assert read(f"{page}\n{page[:30]}\n{page}\n") == POSTS * 2 and read.skipped == {"malformed": 1}


def test_a_posts_own_lists_are_no_posts(read):
    assert read(json.dumps({"text": "mine", "comments": ITEMS}, indent=1)) == ["mine"]
    assert read_messages([json.dumps({"id": 1, "comments": ITEMS})], ReadOptions()).skipped() == {"no_text": 1}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["messages", "data"])
def test_an_object_may_be_larger_than_a_record(read, monkeypatch, name, indent):
    for module in (documents, json_posts):
        monkeypatch.setattr(module, "MAX_RECORD_CHARACTERS", 200_000)
    assert read(json.dumps({name: ITEMS * 4000}, indent=indent)) == POSTS * 4000
