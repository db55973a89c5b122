import httpx
import pytest

from normalizer import Review
from tests.harness import tmrw

PIN = {"action": "pin", "word": "day to day", "form": "no, thank you"}


def bearing(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def test_a_decision_is_stored_obeyed_by_the_next_request_and_taken_back(serve, small_model):
    def normalized():
        return client.post("/v1/normalize", json={"text": "my day to day"}).json()["text"]

    client = serve()
    at_first, marks = normalized(), [client.get("/v1/status").json()["decisions"]]
    [made] = client.post("/v1/decisions", json=PIN).json()["decisions"]
    assert made.items() >= PIN.items() and normalized() == "my no, thank you"
    assert [decision.form for decision in Review(small_model).log()] == [PIN["form"]]
    marks.append(client.get("/v1/status").json()["decisions"])
    client.post("/v1/decisions", json={"action": "protect", "words": ["le$bian", "b/c"]})
    [undone] = client.delete(f"/v1/decisions/{made['id']}").json()["decisions"]
    assert undone["undone"] >= made["time"] and normalized() == at_first
    assert len({*marks, client.get("/v1/status").json()["decisions"]}) == 3
    assert client.delete(f"/v1/decisions/{made['id']}").status_code == 404
    listed = [client.get(f"/v1/decisions?{query}").json()["decisions"] for query in ("", "action=pin", "limit=1")]
    assert [[decision["id"] for decision in decisions] for decisions in listed] == [[1, 2, 3], [1], [3]]


def test_a_bad_decision_is_refused_with_its_cause(serve, small_model):
    client = serve()
    for body, cause in [
        ({"action": "pin", "word": "u"}, "needs the form"),
        ({"action": "ban", "word": "u"}, "action"),
        ({"action": "protect"}, "give a word"),
        ({"action": "protect", "words": ["fine", " "]}, "empty"),
        ({"action": "protect", "word": "u" * 101}, "length <= 100"),
        ({"action": "protect", "words": ["u"] * 50_001}, "length <= 50000"),
    ]:
        answer = client.post("/v1/decisions", json=body)
        assert answer.status_code == 400 and cause in answer.json()["error"]
    assert Review(small_model).log() == []


@pytest.mark.parametrize(
    ("access", "statuses"),
    [
        ({}, [200, 200, 200]),
        ({"write_token": "write"}, [401, 401, 200]),
        ({"token": "read"}, [401, 200, 401]),
        ({"token": "read", "listens_on_loopback": False}, [401, 403, 401]),
        ({"token": "read", "write_token": "write", "listens_on_loopback": False}, [401, 401, 200]),
    ],
)
def test_who_may_write(serve, small_model, access, statuses):
    client = serve(**access)
    for token, status in zip((None, "read", "write"), statuses, strict=True):
        [made] = Review(small_model).protect("soup")
        assert client.delete(f"/v1/decisions/{made.id}", headers=bearing(token)).status_code == status
        assert client.post("/v1/decisions", json=PIN, headers=bearing(token)).status_code == status
    assert any(decision.action == "pin" for decision in Review(small_model).log()) == (200 in statuses)


def test_neither_another_origin_nor_a_proxys_client_may_write(serve, small_model):
    client = serve(token="read")
    for headers in (
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "tmrw.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert client.post("/v1/decisions", json=PIN, headers=headers | bearing("read")).status_code == 403
    assert Review(small_model).log() == []


def test_the_starter_keeps_no_decisions_and_one_token_cannot_be_both(starter_server):
    assert httpx.get(f"{starter_server}/v1/decisions").json() == {"decisions": []}
    answer = httpx.post(f"{starter_server}/v1/decisions", json=PIN)
    assert answer.status_code == 409 and "--model" in answer.json()["error"]
    assert "must differ" in tmrw("serve", "--port", 0, "--token", "same", "--write-token", "same", fails=True)
