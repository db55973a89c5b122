import json
import threading
import zipfile
import zlib
from contextlib import closing

import pytest

from stream.formats.options import ReadOptions
from stream.kafka.connection import Cluster
from stream.sources import open_sources
from stream.sources.files import FileSource

POSTS = [f"post número {n} of many" for n in range(3000)]
SHAPES = {
    "p.jsonl": lambda posts: "".join(json.dumps({"text": post}, ensure_ascii=False) + "\n" for post in posts),
    "p.json": lambda posts: json.dumps([{"text": post} for post in posts], indent=1),
    "p.txt": lambda posts: "".join(f"{post}\n" for post in posts),
    "p.csv": lambda posts: "id,n,text\n" + "".join(f'{post.split()[2]},1,"{post},\nok"\n' for post in posts),
}


@pytest.fixture
def learn(tmp_path):
    """Reads a file as a learner does, and returns its new posts."""

    def run(content, name="p.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source, texts = FileSource(str(tmp_path / name), ReadOptions()), []
        source.seek(run.positions)
        while batch := source.read():
            texts += batch.texts
            for key, (before, after) in batch.moves.items():
                assert run.positions.get(key) == before
                run.positions[key] = after
        return texts

    run.positions = {}
    return run


@pytest.mark.parametrize("name", SHAPES)
def test_a_file_that_is_being_written_gives_each_post_once(learn, name):
    content = SHAPES[name](POSTS[:40]).encode()
    texts = [text for end in [*range(200, len(content), 7), len(content)] for text in learn(content[:end], name)]
    whole = learn.positions.clear() or learn(content, name)
    assert len(texts) == 40 and all(map(str.startswith, whole, texts, strict=False))
    # Half a JSON value is no post, so it is read when it is whole.
    assert texts == whole or "json" not in name
    assert len(learn.positions) == 1


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("kept", [1, 100, 1999, 2999])
def test_a_shortened_file_gives_only_what_is_added_to_it(learn, name, kept):
    new = [f"a new {n} post" for n in range(5)]
    assert len(learn(SHAPES[name](POSTS), name)) == 3000
    assert learn(SHAPES[name](POSTS[:kept]), name) == []
    assert [text.split(",")[0] for text in learn(SHAPES[name](POSTS[:kept] + new), name)] == new
    assert learn(SHAPES[name](POSTS), name) == []


def test_a_file_that_parts_from_a_learned_one_loses_nothing(learn, caplog):
    learn("\n".join(POSTS))
    texts = learn("\n".join([*POSTS[:2000], *["new"] * 500]))
    assert texts.count("new") == 500 and len(texts) <= 500 + 0.03 * 2000 and "differs by record" in caplog.text


@pytest.mark.parametrize("suffix", ["", ":end"])
@pytest.mark.parametrize(("last", "fresh"), [('{"text": "b"}', ["c"]), ('{"text": "', ["b", "c"])])
def test_a_position_of_format_1_resumes(learn, suffix, last, fresh):
    first = b'{"text": "a"}\n'
    checksum = zlib.crc32(first + last.encode() + b"\n")
    learn.positions[f"file:{zlib.crc32(first):08x}:0"] = f"2:{checksum}{suffix}"
    assert learn(SHAPES["p.jsonl"]("abc"), "p.jsonl") == fresh


def test_a_position_of_format_1_gains_a_trail(learn):
    content = SHAPES["p.txt"](POSTS).encode()
    learn.positions[f"file:{zlib.crc32(content.splitlines(True)[0]):08x}:0"] = f"3000:{zlib.crc32(content)}:end"
    assert learn(content) == learn(SHAPES["p.txt"](POSTS[:1000])) == []


def test_an_empty_topic_says_so(topic, caplog):
    cluster = Cluster.parse(topic)
    cluster.create_topic(cluster.topic, 1)
    with closing(open_sources([topic], ReadOptions(), stop_at_end=True)[0]) as source:
        assert not any(batch.records for batch in source.batches(threading.Event()))
    assert "nothing was read" in caplog.text


def test_members_of_an_archive_are_files(learn, tmp_path):
    with zipfile.ZipFile(tmp_path / "made.zip", "w") as archive:
        for name, posts in (("a.txt", POSTS[:9]), ("b.txt", POSTS[9:20]), ("c.txt", POSTS[9:30])):
            archive.writestr(name, "\n".join(posts))
    assert learn("\n".join(POSTS[:5])) + learn((tmp_path / "made.zip").read_bytes(), "p.zip") == POSTS[:30]


def test_positions_of_many_files_stay_small(learn):
    for file in range(80):
        learn("\n".join(f"{file} {post}" for post in POSTS[:600]))
    sizes = list(map(len, learn.positions.values()))
    assert max(sizes[:25]) < 120 and min(sizes[-50:]) > 300
    assert learn("\n".join(f"0 {post}" for post in POSTS[:400])) == []


@pytest.mark.parametrize("content", ["", "\n \n", "id,text\n", "[]"])
def test_an_empty_input_says_so(tmp_path, caplog, content):
    (tmp_path / "p").write_text(content)
    assert not any(batch.texts for batch in FileSource(str(tmp_path / "p"), ReadOptions()).batches(threading.Event()))
    assert "nothing was read" in caplog.text
