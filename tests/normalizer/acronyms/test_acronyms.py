import random

import numpy as np
import pytest

from normalizer import Normalizer
from normalizer.acronyms import features, initials
from normalizer.acronyms.expansions import LIKELY, SURE, expansions
from normalizer.acronyms.scorer import Scorer
from normalizer.training.acronyms import example
from state.counting.phrases import CONTEXTS, MAX_WORDS
from state.counting.table import table_of
from state.model import Model
from state.snapshot import Snapshot
from tests.harness import made_up_posts, tmrw

# Each line is a way to speak, with the shapes of post that it stands in.
_USAGE = {
    ("in all fairness", "iaf"): ["{} , {post}", "but {} {post}", "{post} {}"],
    ("it ate fast",): ["the dog saw {} food and {post}"],
    ("is a friend",): ["our teacher {} of the kids and {post}"],
    ("oh my god", "omg"): ["{} {post} !"],
    ("Ian Fox", "IF"): ["{post} with {}"],
    ("Tim", "Wes"): ["{post} with {} today"],
    ("we eat soup",): ["when it is cold {} and {post}"],
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("acronyms")
    posts = made_up_posts(20_000)
    for ways, shapes in _USAGE.items():
        posts += [
            chance.choice(shapes).format(chance.choice(ways), post=chance.choice(posts[:20_000])) for _ in range(400)
        ]
    chance.shuffle(posts)
    (folder / "posts.txt").write_text("\n".join(posts))
    tmrw("learn", folder / "posts.txt", "--model", folder / "model", "--from-scratch", "--keep-repeats", "--threads", 1)
    return Model(folder / "model").snapshot()


def test_one_pass_over_a_file_finds_an_acronym_and_takes_no_name_or_word_of_its_own_for_one(snapshot):
    found = expansions(snapshot)
    assert set(found) == {"iaf"}
    best = found["iaf"][0]
    assert best.phrase == "in all fairness" and best.confidence >= SURE and best.overlap > 0.9
    assert best.uses + best.phrase_uses in range(380, 401)


def test_a_found_acronym_is_listed_as_new(snapshot):
    [found] = [one for one in Normalizer(snapshot).new() if one.word == "iaf"]
    assert (found.kind, found.standard, found.served) == ("acronym", "in all fairness", True)


def test_rival_phrases_follow_the_best_and_are_unlikely(snapshot):
    _, *rivals = expansions(snapshot, ["IAF", "unheard"], min_confidence=0)["iaf"]
    assert len(rivals) == 2 and {rival.phrase for rival in rivals} < {"it ate fast", "is a friend", "i ate fine"}
    assert max(rival.confidence for rival in rivals) < LIKELY


def test_no_words_and_no_phrases_give_nothing(snapshot):
    assert expansions(snapshot, []) == expansions(snapshot, ["the"]) == {}
    assert expansions(Snapshot({name: part for name, part in snapshot.parts.items() if name != "phrases"})) == {}


def test_a_fitted_scorer_follows_its_labels(snapshot):
    scorer = Scorer.fit([example(snapshot, {"iaf": {"isafriend"}})] * 20)
    assert expansions(snapshot, scorer=scorer)["iaf"][0].phrase == "is a friend"


def test_letters_come_from_initials_sounds_compounds_and_short_words():
    phrases = [
        "i love you",
        "happy birthday",
        "of course",
        "boyfriend",
        "day",
        "birth day boy",
        "boy friend",
        "über uns",
    ]
    acronyms = ["ily", "ilu", "hbd", "hb", "ofc", "bf", "d", "bdb", "üu", "zzz"]
    words = sorted(set(" ".join(phrases).split()))
    rows = np.array([([*map(words.index, phrase.split())] + [-1] * MAX_WORDS)[:MAX_WORDS] for phrase in phrases])
    found = zip(*initials.matches(acronyms, rows, words, initials.compounds(words)), strict=True)
    assert [(acronyms[a], phrases[p]) for a, p in found] == [
        *(("ily", "i love you"), ("ilu", "i love you"), ("hbd", "happy birthday"), ("hb", "happy birthday")),
        *(
            ("ofc", "of course"),
            ("bf", "boyfriend"),
            ("bf", "boy friend"),
            ("bdb", "birth day boy"),
            ("üu", "über uns"),
        ),
    ]


def test_among_very_many_words_each_matches_its_own_initials_alone():
    chance, words = np.random.default_rng(0), [letter + "xx" for letter in "abcdefghijklmnop"]
    rows = np.unique(chance.integers(len(words), size=(100_000, MAX_WORDS)), axis=0)
    acronyms = ["".join(words[word][0] for word in row) for row in rows.tolist()]
    owners, phrases = initials.matches(acronyms, rows, words, {})
    assert owners.tolist() == phrases.tolist() == list(range(len(rows)))


def test_fits_match_their_definitions(snapshot):
    chance, table = np.random.default_rng(0), snapshot.phrases.neighbours[:20]
    shares, background = chance.dirichlet([0.05] * CONTEXTS, (20, 2)), chance.dirichlet([1] * CONTEXTS, 2)
    seen = table.toarray().reshape(20, 2, CONTEXTS)
    uses = seen.sum(axis=2, keepdims=True)
    smoothed = (seen + features._SMOOTHING * background) / (uses + features._SMOOTHING)
    plain = [shares * np.log(smoothed / background), np.sqrt(shares * smoothed), np.maximum(0, seen / uses - shares)]
    fits = features._fits(np.arange(20), np.arange(20), shares.reshape(20, -1), table_of(table), background.ravel())
    np.testing.assert_allclose(fits, np.vstack([terms.sum(axis=2).T for terms in plain]), atol=1e-6)
