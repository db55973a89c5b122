import json
from collections import Counter

from tests.harness import bigrams_of, made_up_posts, tmrw


def test_what_is_new_is_what_the_command_lists(serve, small_model):
    client, listed = serve(), json.loads(tmrw("new", "--json", "--model", small_model))
    assert len(listed) > 1 and client.get("/v1/new").json() == client.get("/v1/new?since=7D").json() == listed
    assert client.get("/v1/new?limit=1").json() == listed[:1]
    refused = client.get("/v1/new?since=7")
    assert refused.status_code == 400 and "7d" in refused.json()["error"]


def test_the_queue_holds_undecided_mappings_with_their_commonest_neighbours(serve):
    client, pairs = serve(), bigrams_of(made_up_posts(6000))
    queue = client.get("/v1/review").json()
    uses = [mapping["discovery"]["count"] for mapping in queue["mappings"]]
    assert queue["total"] == len(uses) and uses == sorted(uses, reverse=True)
    assert client.get("/v1/review?skip=1").json()["mappings"] == queue["mappings"][1:]
    by_word = {mapping["discovery"]["word"]: mapping for mapping in queue["mappings"]}
    for word, action in (("2mrw", "pin"), ("tomorow", "reject")):
        mapping = by_word.pop(word)
        before = Counter({left: count for (left, right), count in pairs.items() if right == word})
        assert [before[other] for other in mapping["before"]] == [count for _, count in before.most_common(3)]
        assert set(mapping["after"]) == {"morning", "night", "evening"}
        client.post("/v1/decisions", json={"action": action, "word": word, "form": "tomorrow"})
    assert client.get("/v1/review").json() == {"total": len(by_word), "mappings": list(by_word.values())}


def test_the_watch_list_counts_each_spelling(serve):
    client, words = serve(), Counter(" ".join(made_up_posts(6000)).split())
    client.post("/v1/decisions", json={"action": "watch", "words": ["Tomorrow", "Ozempic"]})
    assert [one["name"] for one in client.get("/v1/watched").json()["timeline"]["names"]] == ["Ozempic", "Tomorrow"]
    found = client.get("/v1/watched?name=TOM").json()
    [name] = found["timeline"]["names"]
    assert found["total"] == 1 and [decision["id"] for decision in found["decisions"]] == [1]
    assert name["count"] == words["tomorrow"]
    assert {one["spelling"]: sum(one["counts"]) for one in name["spellings"]}["tomorow"] == words["tomorow"]
