import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.harness import eventually, made_up_posts


@pytest.fixture(scope="module")
def client(starter_server):
    with httpx.Client(base_url=starter_server, timeout=60) as client:
        yield client


def test_one_text_and_many(client):
    answer = client.post("/v1/normalize", content='{"text": "😀 c u 2mrw"}'.encode()).json()
    assert answer["text"] == "😀 see you tomorrow" and isinstance(answer["model_version"], int)
    assert answer["edits"][0] | {"confidence": 0} == {
        "start": 2,
        "end": 3,
        "original": "c",
        "replacement": "see",
        "confidence": 0,
        "kind": "spelling",
    }
    many = client.post("/v1/normalize", json={"texts": ["see u 2mrw", ""] * 2000, "protect": ["u"]}).json()
    assert [result["text"] for result in many["results"]] == ["see u tomorrow", ""] * 2000


def test_a_word(client):
    word = client.get("/v1/words/Tomorrow?by=brown").json()
    assert word["count"] > 1000 and set(word["cluster"]) <= set("01") and len(word["vector"]) == 128
    assert "tmrw" in [n["word"] for n in word["neighbours"]] and "2mrw" in [v["variant"] for v in word["variants"]]
    assert client.get("/v1/words/b/c").json()["variant_of"][0]["standard"] == "because"
    assert client.get("/v1/words/qzxqzx").status_code == 404


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"c u", 400),
        (b"{}", 400),
        (b'{"text": 5}', 400),
        (b'{"text": "\xff"}', 400),
        (b'{"txet": "a"}', 400),
        (b'{"text": ' + b"[" * 100_000, 400),
        (b'{"text": "%b"}' % (b"a" * 100_001), 400),
        (b'{"texts": [%b""]}' % (b'"",' * 10_000), 400),
        (b" " * 8_000_001, 413),
        (iter([b" " * 1_000_000] * 9), 413),
    ],
    ids=range(10),
)
def test_a_bad_request_is_refused_with_its_cause(client, body, status):
    answer = client.post("/v1/normalize", content=body)
    assert answer.status_code == status and answer.json()["error"]


def test_pages_on_other_origins_are_refused(client, starter_server):
    for headers in (
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Host": "elsewhere.example"},
        {"Host": "127.0.0.1.elsewhere.example"},
    ):
        assert client.post("/v1/normalize", json={"text": "u"}, headers=headers).status_code == 403
    assert client.post("/v1/normalize", json={"text": "u"}, headers={"Origin": starter_server}).status_code == 200


def test_a_token_guards_all_but_the_probes_and_the_empty_page(processes):
    with httpx.Client(base_url=processes.serve("--token", "hunter2")) as client:
        for path in ("/v1/status", "/v1/words/a", "/metrics"):
            codes = [
                client.get(path, headers={"Authorization": f"Bearer {token}"}).status_code
                for token in ("hunter", "hunter2")
            ]
            assert [client.get(path).status_code, *codes] == [401, 401, 200]
        assert {client.get(path).status_code for path in ("/", "/static/main.js", "/healthz", "/readyz")} == {200}


def test_the_api_keeps_to_its_schema(starter_server, tmp_path):
    schemathesis = Path(sys.executable).with_name("schemathesis")
    command = [
        schemathesis,
        "run",
        f"{starter_server}/openapi.json",
        "--max-examples",
        "25",
        "--seed",
        "0",
        "--phases",
        "examples,fuzzing",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_server_outlives_a_learner_that_has_read_all_its_posts(processes, small_model, tmp_path):
    (tmp_path / "posts.txt").write_text("\n".join(made_up_posts(100, seed=1)))
    server = processes.start("serve", "--port", 0, "--model", small_model, "--learn", tmp_path / "posts.txt")
    address = processes.address(server)
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children")
    # One child remains, which is multiprocessing's resource tracker.
    eventually(lambda: len(children.read_text().split()) < 2)
    assert httpx.get(f"{address}/readyz").status_code == 200
    server.terminate()
    assert server.wait(20) == 0 and "everything read so far saved" in server.output()
