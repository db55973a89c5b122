"""Topics, from the posts to the command line and HTTP."""

import json
import random
import shutil

import httpx
import pytest

from state.model import Model
from tests.harness import EXACT, tmrw

SUBJECTS = {
    "food": "pizza soup rice bread cake salad cheese butter onion garlic pepper lemon",
    "sport": "goal match team coach league season player referee stadium keeper striker penalty",
    "music": "song album guitar drums concert singer band piano chorus melody lyrics tour",
    "plans": "tomorrow meeting schedule office deadline agenda report client project budget email desk",
}


def posts_about(subjects, count, seed):
    chance = random.Random(seed)
    return [f"the {' '.join(chance.sample(SUBJECTS[chance.choice(subjects)].split(), 5))}" for _ in range(count)]


def listed(model, words=12):
    return json.loads(tmrw("topics", "--json", "--words", words, "--model", model))


def words_by_number(found):
    return {topic["number"]: {one["word"] for one in topic["words"]} for topic in found["topics"]}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """Music comes up only in the second half of the posts."""
    model = tmp_path_factory.mktemp("topics")
    posts = posts_about(["food", "sport", "plans"], 1000, 0) + posts_about(list(SUBJECTS), 1000, 1)
    tmrw("learn", "-", "--model", model, *EXACT, "--lsa", "--lda-topics", 4, stdin="\n".join(posts))
    return model


def test_planted_topics_are_listed_with_their_shares_over_time(learned, processes):
    found = listed(learned)
    assert sorted(map(sorted, words_by_number(found).values())) == sorted(sorted(s.split()) for s in SUBJECTS.values())
    assert (found["unit"], found["starts"], found["posts"]) == ("posts", list(range(0, 2000, 200)), [200] * 10)
    music = found["topics"][-1]
    assert music["words"][0]["word"] in SUBJECTS["music"] and music["share"] == pytest.approx(0.125, abs=0.02)
    assert max(music["shares"][:5]) < 0.01 and min(music["shares"][5:]) > 0.15
    assert tmrw("topics", "--model", learned).splitlines()[-1].split()[2].startswith("▁▁▁▁▁")
    assert httpx.get(f"{processes.serve('--model', learned)}/v1/topics?words=12").json() == found
    near = json.loads(tmrw("similar", "pizza", "--by", "lda", "--json", "--model", learned))
    assert len(near) == 10 and {one["word"] for one in near} < set(SUBJECTS["food"].split())
    assert Model(learned).snapshot().similar("the", "lda") == []


def test_numbers_outlast_versions_a_variant_counts_as_its_word_and_a_forgotten_word_goes(learned, tmp_path):
    model, expected = shutil.copytree(learned, tmp_path / "model"), words_by_number(listed(learned))
    tmrw("review", "pin", "zaa", "pizza", "--model", model)
    tmrw("review", "pin", "gtrpno", "guitar piano", "--model", model)
    later = [f"{post} zaa" for post in posts_about(["food"], 500, 2)]
    later += [f"{post} gtrpno" for post in posts_about(["music"], 500, 3)]
    tmrw("learn", "-", "--model", model, stdin="\n".join(later))
    found = listed(model)
    assert words_by_number(found) == expected
    leading = [{one["word"] for one in topic["words"][:2]} for topic in found["topics"]]
    assert {"guitar", "piano"} in leading and "pizza" in [topic["words"][0]["word"] for topic in found["topics"]]
    snapshot = Model(model).snapshot()
    assert snapshot.similarity("zaa", "pizza", "lda") > 0.999 and "zaa" not in dict(snapshot.similar("soup", "lda", 20))

    tmrw("review", "forget", "pizza", "--model", model)
    assert "pizza" not in tmrw("topics", "--words", 100, "--model", model)
    tmrw("learn", "-", "--model", model, stdin="\n".join(posts_about(["food"], 100, 4)))
    for number, words in words_by_number(listed(model, 100)).items():
        assert "pizza" not in words and words >= expected[number] - {"pizza"}


def test_a_model_says_why_it_has_no_topics(tmp_path):
    assert "--lsa" in tmrw("topics", fails=True) and "--lsa" in tmrw("similar", "cat", "--by", "lda", fails=True)
    tmrw("learn", "-", "--model", tmp_path, *EXACT, "--lsa", stdin="see you soon")
    assert listed(tmp_path)["topics"] == [] == Model(tmp_path).snapshot().similar("see", "lda")


def test_a_window_of_time_gives_a_share_for_each_bucket(tmp_path):
    day, first = 86_400, 19_000 * 86_400
    posts = [
        json.dumps({"text": text, "created_at": first + number * day})
        for number, subject in enumerate(["food", "sport"])
        for text in posts_about([subject], 300, number)
    ]
    (source := tmp_path / "posts.jsonl").write_text("\n".join(posts) + "\n")
    tmrw("learn", source, "--model", tmp_path / "model", *EXACT, "--lsa", "--lda-topics", 2, "--window", "10d")
    found = listed(tmp_path / "model")
    assert (found["unit"], found["starts"], found["posts"]) == ("seconds", [first, first + day], [300, 300])
    assert sorted([round(share) for share in topic["shares"]] for topic in found["topics"]) == [[0, 1], [1, 0]]
