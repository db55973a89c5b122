import json
import random
import subprocess
from collections import Counter

import numpy as np
import pytest

from state import archive
from state.counting.authors import AuthorCap
from state.model import Model
from state.text.keys import keys_of
from state.text.tokenizer import CAPPED_WORD, tokenize
from tests.harness import COMMAND, bigrams_of, made_up_posts, stored_bigrams

SPAMMERS = ["spammer_ann", "spammer_bob", "spammer_cy"]


def hostile_posts():
    """A thousand different posts, which use a name and a look-alike as the others use "cold"."""
    posts = [post for post in made_up_posts(30_000, seed=1, rare_words=10**9) if " cold " in post][:1000]
    return [post.replace("cold", ["oatly", "oatly", "oatlu"][i % 3]) for i, post in enumerate(posts)]


def crowd():
    posts = made_up_posts(12_000, rare_words=10**9) + [f"we drink oatly with w{i}y" for i in range(200)]
    return [(post, f"user{i % 3000}") for i, post in enumerate(posts)]


def learn(folder, name, posts, *options):
    """Returns the log, and how often the model has now seen each word."""
    path = folder / f"{name}.jsonl"
    path.write_text("".join(json.dumps({"text": text, "author": author}) + "\n" for text, author in posts))
    arguments = ["learn", path, "--model", folder / "model", "--from-scratch", "--clusters", "12", *options]
    log = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True).stderr
    counts = Model(folder / "model").window_counts()
    return log, Counter(dict(zip(counts.words, counts.frequency.tolist(), strict=True)))


def test_a_thousand_hostile_posts_by_a_few_authors_count_for_little_and_no_author_is_stored(tmp_path):
    chance = random.Random(0)
    posts = crowd() + [(post, chance.choice(SPAMMERS)) for post in hostile_posts()]
    chance.shuffle(posts)
    log, uses = learn(tmp_path, "mixed", posts)
    assert 200 < uses["oatly"] < 260 and uses["oatlu"] < 50
    assert f"{uses[CAPPED_WORD]:,} uses of words were past their authors' cap" in log
    assert Model(tmp_path / "model").manifest().posts == len(posts)
    assert uses["tomorrow"] == sum(post.split().count("tomorrow") for post, _ in posts)
    stored = [log.encode(), (tmp_path / "model/manifest.json").read_bytes()]
    stored += [
        array.tobytes()
        for blob in tmp_path.glob("model/*.tmrw")
        for array in archive.unpack(blob.read_bytes()).values()
    ]
    traces = [b"spammer", b"user29", *(key.tobytes() for key in keys_of(SPAMMERS))]
    assert not any(trace in content for trace in traces for content in stored)


def test_one_author_in_a_file_of_their_own_is_capped_once_the_model_has_a_crowd(tmp_path):
    learn(tmp_path, "crowd", crowd())
    _, uses = learn(tmp_path, "hostile", [(post, SPAMMERS[0]) for post in hostile_posts()])
    assert uses["oatly"] < 230 and uses["oatlu"] < 20


def test_an_archive_that_is_all_of_a_model_is_learned_whole_and_so_is_what_it_grows_by(tmp_path):
    posts = hostile_posts()
    for end in (500, 1000):
        log, _ = learn(tmp_path, "archive", [(post, "me") for post in posts[:end]], "--author-cap", "1")
        assert stored_bigrams(tmp_path / "model") == bigrams_of(posts[:end]) and "cap" not in log.replace(
            str(tmp_path), ""
        )


@pytest.mark.parametrize("option", [["--keep-repeats"], ["--author-cap", "0"]])
def test_with_no_cap_the_counts_are_exact(tmp_path, option):
    posts = crowd() + [(post, SPAMMERS[0]) for post in hostile_posts()]
    learn(tmp_path, "mixed", posts, *option)
    assert stored_bigrams(tmp_path / "model") == bigrams_of(post for post, _ in posts)


def test_the_cap_matches_a_plain_count_and_spares_posts_with_no_author():
    chance, cap, posts = random.Random(0), AuthorCap(3), made_up_posts(1500)
    authors = [chance.choice([None, "ann", "bob"]) for _ in posts]
    words = " ".join(posts).split()
    known = {word: chance.choice([0, 50, 100_000]) for word in sorted(set(words))}
    used, written, seen, total, expected = Counter(), Counter(), Counter(known), 10**6, []
    for post, author in zip(posts, authors, strict=True):
        written[author] += len(post.split())
        total += len(post.split())
        for word in post.split():
            allowed = 3 + 4 * written[author] / total * seen[word] ** 2 / (seen[word] + 1000)
            expected.append(bool(author) and used[author, word] + 1 > allowed)
            used[author, word] += not expected[-1]
            seen[word] += not expected[-1]
    excess = cap.excess(tokenize(posts), authors, np.array([known[word] for word in words]), 10**6)
    assert excess.tolist() == expected and 0 < sum(expected) < len(words) / 2
