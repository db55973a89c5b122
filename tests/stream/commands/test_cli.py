import csv
import gzip
import json
import signal
import subprocess

import click
import numpy as np
import pytest
import scipy.sparse

from deploy import programs
from deploy.servers import free_port
from state.model import Model
from stream import cli
from tests.harness import (
    BRISK,
    COMMAND,
    EXACT,
    bigrams_of,
    eventually,
    made_up_posts,
    posts_in,
    status,
    stored_bigrams,
    tmrw,
)


def test_a_line_out_for_each_line_in_byte_for_byte():
    assert tmrw("normalize", stdin=b"c u 2mrw\r\n\ncaf\xe9 u\nthx") == "see you tomorrow\r\n\ncaf\udce9 u\nthanks\n"
    answer = json.loads(tmrw("normalize", "--json", stdin="😀 thx\n"))
    assert answer["text"] == "😀 thanks" and (answer["edits"][0]["start"], answer["edits"][0]["end"]) == (2, 5)


def test_norm_files_never_have_their_second_column_read():
    given = "i\tWRONG\nwant\nsome\t\nthing\nto\neat\n\nthx\tthx\n"
    assert (
        tmrw("normalize", "--format", "norm", stdin=given)
        == "i\ti\nwant\twant\nsome\tsomething\nthing\t\nto\tto\neat\teat\n\nthx\tthanks\n\n"
    )


def test_word_files_and_variables(tmp_path, monkeypatch):
    for name, content in (("protect", "\ufeffTHX\r\n"), ("never", "people\n"), ("pin", "brb;be right back\n")):
        (tmp_path / name).write_text(content)
    monkeypatch.setenv("TMRW_PROTECT", str(tmp_path / "protect"))
    flags = ("--never-write", tmp_path / "never", "--pin", tmp_path / "pin")
    assert tmrw("normalize", *flags, stdin="thx ppl, brb 2mrw") == "thx ppl, be right back tomorrow\n"


def test_pipes_answer_line_by_line_and_end_quietly(processes):
    process = processes.start("normalize", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    for line, answer in ((b"thx\n", b"thanks\n"), (b"ppl\n", b"people\n")):
        process.stdin.write(line)
        assert process.stdout.readline() == answer
    process.stdout.close()
    process.stdin.write(b"more\n")
    process.wait(20)
    assert "Error" not in process.output() and "cannot" not in process.output()


def test_a_table_comes_back_with_a_column_that_cannot_run(tmp_path):
    rows = [["Export"], ["id", "Tweet", "n"], ["1", 'thx; "u"\nppl', "2"], ["2", "=1+1 thx", ""], ["3", "", "4"]]
    with (tmp_path / "posts.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    tmrw("normalize", tmp_path / "posts.csv", "--to", tmp_path / "posts.csv")
    with (tmp_path / "posts.csv").open(newline="", encoding="utf-8-sig") as file:
        written = list(csv.reader(file, delimiter=";"))
    assert (tmp_path / "posts.csv").read_text().startswith("\ufeffExport")
    added = ["normalized", 'thanks; "you"\npeople', "'=1+1 thanks", ""]
    assert written == [rows[0], *([*row, cell] for row, cell in zip(rows[1:], added, strict=True))]


def test_json_lines_come_back_with_fields_added(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id": 12345678901234567890123, "text": "thx", "edits": 7}\nbroken\n')
    tmrw("normalize", tmp_path / "in.jsonl", "--to", tmp_path / "out.jsonl.gz")
    first, second = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()
    record = json.loads(first)
    assert (record["id"], record["normalized"], record["edits"], second) == (
        12345678901234567890123,
        "thanks",
        7,
        b"broken",
    )


def test_queries(learned_once):
    for by in ("skipgram", "svd", "ppmi", "brown"):
        assert {"2mrw", "tomorow"} <= set(
            tmrw("similar", "Tomorrow", "--by", by, "-n", 8, "--model", learned_once).split()
        )
    assert "2mrw" in tmrw("variants", "tomorrow")


@pytest.mark.parametrize(("kind", "name"), [("vectors", "v.txt"), ("vectors", "v.bin"), ("svd", "s.bin.gz")])
def test_gensim_loads_the_vectors(need, learned_once, tmp_path, kind, name):
    snapshot = Model(learned_once).snapshot()
    tmrw("export", kind, tmp_path / name, "--model", learned_once)
    loading = f"KeyedVectors.load_word2vec_format({name!r}, binary={'.bin' in name})"
    script = f"from gensim.models import KeyedVectors; print({loading}['pizza'].tolist())"
    loaded = json.loads(subprocess.check_output([need(programs.find, "gensim"), "-c", script], cwd=tmp_path))
    vectors = snapshot.svd if kind == "svd" else snapshot.skipgram
    np.testing.assert_allclose(loaded, vectors[snapshot.id_of("pizza")], rtol=1e-4)


def test_exports_load_in_their_consumers(learned_once, tmp_path):
    snapshot = Model(learned_once).snapshot()
    word = snapshot.id_of("pizza")
    tmrw("export", "ppmi", tmp_path / "ppmi.npz", "--model", learned_once)
    assert (scipy.sparse.load_npz(tmp_path / "ppmi.npz") != snapshot.ppmi).nnz == 0

    def rows(kind):
        return [line.split("\t") for line in tmrw("export", kind, "--model", learned_once).splitlines()]

    assert rows("vocabulary")[word][0] == "pizza"
    assert [snapshot.path(word), "pizza", str(snapshot.counts.frequency[word])] in rows("clusters")
    assert {(left, right): int(count) for left, right, count in rows("bigrams")} == bigrams_of(made_up_posts(6000))
    assert ["2mrw", "tomorrow"] in [row[:2] for row in rows("lexicon")]
    assert any(line.endswith(" => tomorrow") and "2mrw" in line for line in tmrw("export", "synonyms").splitlines())


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_file_resumes(processes, tmp_path, number):
    posts, model = made_up_posts(250_000), tmp_path / "model"
    (tmp_path / "posts.txt").write_text("\n".join(posts))
    command = ("learn", tmp_path / "posts.txt", "--model", model, *EXACT, "--commit-every", 0.02)
    learner = processes.start(*command)
    eventually(lambda: posts_in(model))
    learner.send_signal(number)
    learner.wait(10)
    assert 0 < posts_in(model) < len(posts)
    tmrw(*command)
    assert stored_bigrams(model) == bigrams_of(posts)


def test_a_file_is_known_by_its_content(processes, tmp_path):
    posts, model = made_up_posts(900), tmp_path / "model"
    other = [posts[0], *made_up_posts(50, seed=1)]
    (tmp_path / "a").write_text("\n".join(posts[:600]))
    (tmp_path / "copy.gz").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    (tmp_path / "grown").write_text("\n".join(posts))
    (tmp_path / "other").write_text("\n".join(other))
    learner = processes.start(
        "learn", *(tmp_path / name for name in ("a", "copy.gz", "grown", "other", "a")), "--model", model, *EXACT
    )
    assert learner.wait() == 0 and learner.output().count("learned before, so it is not counted again") == 2
    assert stored_bigrams(model) == bigrams_of(posts + other)


def test_a_second_writer_on_a_folder_is_refused(processes, tmp_path):
    first = processes.start(
        "learn", "-", "--model", tmp_path / "model", *EXACT, *BRISK, stdin=subprocess.PIPE, bufsize=0
    )
    first.stdin.write(b"a post\n")
    eventually(lambda: posts_in(tmp_path / "model"))
    assert "another process is writing" in tmrw("learn", "-", "--model", tmp_path / "model", fails=True)
    first.terminate()
    assert first.wait(5) == 0


@pytest.mark.parametrize("posts", ["", "hi\n"])
def test_next_to_nothing_still_makes_a_model(tmp_path, posts):
    tmrw("learn", "-", "--model", tmp_path / "model", "--from-scratch", stdin=posts)
    assert status(tmp_path / "model")["posts"] == len(posts.split())
    assert tmrw("normalize", "--model", tmp_path / "model", stdin="hi there\n") == "hi there\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("learn missing.txt --model m", "there is no file missing.txt"),
        ("learn - --model m --window soon", "is not a window"),
        ("learn - --model m --clusters 0", "--clusters"),
        ("learn -", "--model"),
        ("learn kafka://nowhere --model m", "write it as kafka://"),
        ("learn kafka://127.0.0.1:{port}/t --model m", "cannot reach Kafka at 127.0.0.1:{port}"),
        ("status --model redis://:hunter2@127.0.0.1:{port}", "cannot reach Redis at redis://127.0.0.1:{port}"),
        ("normalize --model m", "there is no model at m"),
        ("serve --host 0.0.0.0", "--token"),
        ("similar qzxqzx", "has not seen"),
        ("export vectors missing/v.txt", "cannot write"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(tmp_path, arguments, cause):
    port = free_port()
    done = subprocess.run(
        [*COMMAND, *arguments.format(port=port).split()], cwd=tmp_path, input="", capture_output=True, text=True
    )
    assert done.returncode and not done.stdout and len(done.stderr.splitlines()) == 1
    assert cause.format(port=port) in done.stderr and "hunter2" not in done.stderr and not list(tmp_path.iterdir())


def test_logs_can_be_json_and_hold_no_posts(processes, tmp_path):
    (tmp_path / "posts").write_text('{"text": "a private remark"}\n{"text": "a private\n')
    learner = processes.start(
        "learn", tmp_path / "posts", "--model", tmp_path / "model", *EXACT, "--log-format", "json"
    )
    assert learner.wait() == 0 and "private" not in learner.output()
    assert any("1 malformed" in json.loads(line)["message"] for line in learner.output().splitlines())


def test_every_command_has_examples_and_every_option_a_variable():
    for command in cli.tmrw.commands.values():
        assert f"tmrw {command.name}" in command.epilog
        assert all(
            option.envvar.startswith("TMRW_") and option.help
            for option in command.params
            if isinstance(option, click.Option)
        )
