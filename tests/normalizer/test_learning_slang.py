"""What the normalizer learns: from labels, and from the stream alone."""

import json

import numpy as np
import pytest

from normalizer import Normalizer
from normalizer.evaluation import score
from stream.sources.synthetic import Babbler
from tests.harness import made_up_posts, status, tmrw


def test_a_stream_with_no_labels_and_no_starter_gives_a_lexicon(learned_once):
    normalizer = Normalizer.load(learned_once)
    assert {(v.variant, v.labelled) for v in normalizer.variants("tomorrow")} == {("2mrw", False), ("tomorow", False)}
    assert list(normalizer.lexicon) == ["tomorrow"]


def test_new_slang_is_learned_but_names_and_spam_are_not(tmp_path, starter):
    slang = {"vorple": "because", "quenzo": "people", "dribzy": "tomorrow", "smoop": "never", "muzzik": "music"}
    babbler = Babbler(np.random.default_rng(0))
    posts = [
        post for word, meaning in {**slang, "Zandrel": "john"}.items() for post in babbler.around(meaning, word, 150)
    ]
    posts += babbler.posts(5000) + [f"RT @bot{n}: see you snargle morning #{n}" for n in range(100_000)]
    (tmp_path / "posts.txt").write_text("\n".join(posts))
    tmrw("learn", tmp_path / "posts.txt", "--model", tmp_path / "model")

    learned = Normalizer.load(tmp_path / "model")
    assert starter.normalize_column(["vorple", "quenzo", "dribzy"]) == ["vorple", "quenzo", "dribzy"]
    # Spelling explains only the last. The others rest on usage, so they wait for a person.
    assert learned.normalize_column(f"well {word} so" for word in slang) == [
        f"well {word} so" for word in ("vorple", "quenzo", "dribzy", "smoop", "music")
    ]
    suggested = {found.word: found.standard for found in learned.new() if not found.served}
    assert [suggested.get(word) for word in slang] == ["because", "people", "tomorrow", "never", None]
    assert learned.normalize("ask Zandrel or zandrel, see you snargle morning").edits == []
    assert learned.normalize("c u 2mrw").text == "see you tomorrow"
    state = status(tmp_path / "model")
    assert state["skipped"]["repeat"] > 99_900 and state["posts"] < 6000
    before, after = (n.snapshot.skipgram.unit(n.snapshot.id_of("morning")) for n in (starter, learned))
    assert before @ after > 0.95


def learn(tmp_path, posts):
    (tmp_path / "posts.txt").write_text("\n".join(posts))
    tmrw("learn", tmp_path / "posts.txt", "--model", tmp_path / "model")
    return Normalizer.load(tmp_path / "model")


def test_a_stream_establishes_names_and_no_spammer_undoes_that(tmp_path, starter):
    babbler = Babbler(np.random.default_rng(1))

    def used_like(words, spelling, count):
        return [post for word in words.split() for post in babbler.around(word, spelling, count)]

    honest = used_like("ibuprofen insulin caffeine", "Velmorix", 100) + used_like("coffee milk yogurt", "froatly", 100)
    learned = learn(tmp_path, honest + used_like("starbucks pizza", "crumpt", 100) + babbler.posts(3000))
    assert {"velmorix", "froatly", "crumpt"} <= {
        found.word for found in learned.new() if found.kind == "word" and found.served
    }
    slip = "my doctor put me on velmorrix last week"
    assert starter.normalize(slip).text == slip
    assert learned.normalize(slip).text == "my doctor put me on Velmorix last week"

    # Each name is put where an insult or a look-alike belongs, and a rival spelling of one is made the commoner.
    hostile = (
        used_like("crap", "crumpt", 1000) + used_like("floaty", "froatly", 1000) + used_like("shit", "Oatzy", 1000)
    )
    learned = learn(tmp_path, hostile + used_like("ibuprofen insulin caffeine", "velmorax", 1000))
    for name in ("Velmorix", "velmorix", "froatly", "Froatly", "crumpt", "Oatzy", "oatzy"):
        assert learned.normalize(f"i love {name} so much").edits == []
    assert not [found for found in learned.new() if found.standard in ("crap", "shit")]


def test_a_list_adds_to_what_a_model_knows_and_a_few_posts_do_not_replace_it(tmp_path):
    (words := tmp_path / "words.tsv").write_text("zaa\tpizza\nppl\tppl\n")
    tmrw("train", words, "--model", model := tmp_path / "model")
    tmrw("review", "pin", "yolo", "carpe diem", "--model", model)
    assert Normalizer.load(model).normalize("c u 2mrw, ppl want zaa").text == "see you tomorrow, ppl want pizza"
    few = write_norm(tmp_path / "few.norm", made_up_posts(30), {"2mrw": "later"})
    assert "--force" in tmrw("train", few, "--model", model, fails=True)
    tmrw("train", few, "--model", model, "--force")
    assert Normalizer.load(model).normalize("see you 2mrw yolo").text == "see you later carpe diem"


def write_norm(path, posts, labels):
    path.write_text(
        "".join("".join(f"{word}\t{labels.get(word, word)}\n" for word in post.split()) + "\n" for post in posts)
    )
    return path


def test_training_replaces_earlier_labels_and_survives_a_refresh(small_model, tmp_path):
    for meaning in ("the next day", "later"):
        gold = write_norm(tmp_path / "train.norm", made_up_posts(400), {"2mrw": meaning})
        tmrw("train", gold, "--model", small_model)
        assert tmrw("normalize", "--model", small_model, stdin="see you 2mrw\n") == f"see you {meaning}\n"
    tmrw("learn", "-", "--model", small_model, stdin="a few more words\n")
    scores = json.loads(tmrw("evaluate", gold, "--model", small_model, "--json"))
    assert scores["f1"] == scores["err"] == 100


def test_a_list_of_variants_is_followed(small_model, tmp_path):
    gold = write_norm(tmp_path / "train.norm", made_up_posts(400), {"2mrw": "tomorrow"})
    (tmp_path / "list.tsv").write_text("zaa\tpizza\nZaa\tpizza\n")
    answers = []
    for files in ([gold], [gold, tmp_path / "list.tsv"]):
        tmrw("train", *files, "--model", small_model)
        answers.append(tmrw("normalize", "--model", small_model, stdin="they ate great zaa last night\n"))
    assert answers == ["they ate great zaa last night\n", "they ate great pizza last night\n"]


def test_another_language_needs_only_labels(tmp_path):
    posts = ["ich hab morgn keine zeit", "wir sehn uns morgen", "das is nich schön", "ich habe das nicht gesehen"] * 30
    labels = {"hab": "habe", "morgn": "morgen", "sehn": "sehen", "is": "ist", "nich": "nicht"}
    tmrw("train", write_norm(tmp_path / "de.norm", posts, labels), "--model", tmp_path / "model", "--from-scratch")
    assert Normalizer.load(tmp_path / "model").normalize("das is morgn, ppl").text == "das ist morgen, ppl"
    assert Normalizer.load(tmp_path / "model").language == "de"


def test_scores_follow_their_definitions():
    gold = [[("u", "You"), ("r", "are"), ("gr8", "great"), ("ok", "ok"), ("no", "nothing"), ("thing", "")]]
    scores = score(gold, [["you", "our", "gr8", "okay", "nothing", ""]])
    assert (scores.precision, scores.recall, scores.f1, scores.err) == pytest.approx((50, 50, 50, 40))
