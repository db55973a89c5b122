"""The other word2vec modes, LSA, queries, drift and features."""

import heapq
import json
import random
import time

import httpx
import numpy as np
import pycrfsuite
import pytest

from state import drift, history
from state.features import token_features, token_vectors
from state.jit.simd import DIMENSIONS
from state.model import Model
from state.storage.manifest import EpochEntry
from state.text.tokenizer import tokenize
from state.word2vec import huffman, kernels
from state.word2vec.huffman import HuffmanTree
from state.word2vec.online import Embeddings
from state.word2vec.vocabulary import Vocabulary
from stream.sources.synthetic import Babbler
from tests.harness import EXACT, made_up_posts, tmrw
from tests.state.word2vec.test_skipgram import cosine

MODES = [(False, False), (True, False), (False, True), (True, True)]


@pytest.mark.parametrize(("is_cbow", "is_hierarchical"), MODES)
def test_each_mode_steps_down_the_gradient_of_its_loss(is_cbow, is_hierarchical):
    random, tree = np.random.default_rng(0), HuffmanTree(9)
    tree.update(np.arange(1.0, 10), 1)
    values = random.normal(0, 0.15, (3, 9, DIMENSIONS))  # Inputs, outputs and the tree's nodes.
    contexts = [1, 2] if is_cbow else [1]
    targets = np.array([[0, 3, 4, 5, 6, 7], *([word] * 6 for word in contexts)], np.int32)
    windows = np.array([[0, len(targets)], *([word, word + 1] for word in contexts)], np.int32)
    path = tree.paths[0, : tree.depths[0]]
    side, rows, labels = (2, path >> 1, path & 1) if is_hierarchical else (1, targets[0], np.eye(6)[0])

    def loss(values):
        scores = values[side, rows] @ values[0, contexts].mean(axis=0)
        return (np.logaddexp(0, scores) - labels * scores).sum()

    weights = np.ascontiguousarray(values[:2].transpose(1, 0, 2), np.float32)
    tree.nodes[:] = values[2]
    arrays = (tree.nodes, tree.paths, tree.depths) if is_hierarchical else kernels.NO_TREE
    kernels.train(weights, np.full(9, 0.05, np.float32), targets, windows, is_cbow, arrays)
    moves = values - np.array([weights[:, 0], weights[:, 1], tree.nodes])
    node_rates = np.minimum(kernels.NODE_RATE, kernels.RATE_FLOOR * (1 + np.arange(len(rows)) / 2))
    rates = {(0, row): 0.05 * len(contexts) for row in contexts}
    rates |= {(side, row): node_rates[k] if is_hierarchical else 0.05 for k, row in enumerate(rows)}
    for place in np.ndindex(values.shape):
        nudge = np.zeros_like(values)
        nudge[place] = 1e-5
        gradient = (loss(values + nudge) - loss(values - nudge)) / 2e-5
        assert moves[place] / rates.get(place[:2], 1) == pytest.approx(gradient, abs=2e-3)


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize(("count", "size", "threads"), [(30_000, 300, 1), (64_000, 8000, 3)])
def test_each_mode_learns_online_as_the_vocabulary_grows(mode, count, size, threads):
    embeddings, posts = Embeddings(3000, seed=0), made_up_posts(count, rare_words=2000)
    for start in range(0, count, size):
        embeddings.learn(tokenize(posts[start : start + size]), threads, *mode)
    assert cosine(embeddings, "tomorrow", "2mrw") > 0.3 + cosine(embeddings, "tomorrow", "pizza")


def test_the_tree_is_huffmans_and_stays_a_full_code_as_it_grows():
    frequency, tree = np.random.default_rng(0).zipf(1.5, 300).astype(float), HuffmanTree(300)
    tree.update(frequency[:200], 1000)
    heap, optimum = sorted(frequency[:200]), 0
    while len(heap) > 1:
        heapq.heappush(heap, joined := heapq.heappop(heap) + heapq.heappop(heap))
        optimum += joined
    assert frequency[:200] @ tree.depths[:200] == optimum
    commonest = tree.paths[frequency[:200].argmax()].copy()
    for size in (201, 260, 300):
        tree.update(frequency[:size], 1)
        codes = [tuple(tree.paths[row, : tree.depths[row]]) for row in range(size)]
        assert sum(0.5 ** len(code) for code in codes) == 1 and len({code[-1] for code in codes}) == size
    assert (tree.paths[frequency[:200].argmax()] == commonest).all() and tree.depths.max() < huffman.MAX_DEPTH


def test_dot_products_track_pmi_less_log_k():
    """Levy and Goldberg 2014. Every word is equally common, and none is subsampled."""
    random, size = np.random.default_rng(0), 20
    affinity = np.exp(random.normal(0, 0.8, size))
    joint = affinity[np.add.outer(np.arange(size), np.arange(size)) % size] / affinity.sum() / size
    weights, rows = np.zeros((size, 2, DIMENSIONS), np.float32), np.arange(size, dtype=np.int32)
    kernels.initialize(weights, rows, rows.astype(np.int64))
    vocabulary, noise = Vocabulary(size), random.permutation(np.arange(1 << 18, dtype=np.int32) % size)
    vocabulary.ids_of(rows.astype(np.int64))
    vocabulary.words["frequency"], vocabulary.words["row"][:size] = 1, rows
    for seed, rate in enumerate(np.geomspace(0.05, 0.001, 20)):
        posts = np.array(np.divmod(random.choice(size * size, 50_000, p=joint.ravel()), size), np.int32).T.ravel()
        plan = kernels.plan(posts, np.arange(0, len(posts) + 1, 2), vocabulary.words, 1e9, noise, seed)
        kernels.train(weights, np.full(size, rate, np.float32), *plan, False, kernels.NO_TREE)
    inputs, outputs = weights[:, kernels.INPUT], weights[:, kernels.OUTPUT]
    apart = ~np.eye(size, dtype=bool)
    dots, expected = (inputs @ outputs.T)[apart], (np.log(joint * size**2) - np.log(kernels.NEGATIVES))[apart]
    assert np.corrcoef(dots, expected)[0, 1] > 0.95 and abs((dots - expected).mean()) < 0.15


def test_lsa_finds_topics_and_the_settings_are_kept(tmp_path):
    chance, topics = random.Random(0), [[f"t{topic}w{word}" for word in range(30)] for topic in range(150)]
    posts = [" ".join(chance.sample(chance.choice(topics), 6)) for _ in range(12_000)]
    flags = ("--lsa", "--architecture", "cbow", "--objective", "hierarchical-softmax", "--ramp", "--shift", 2)
    tmrw("learn", "-", "--model", tmp_path, *EXACT, *flags, stdin="\n".join(posts[:6000]))
    tmrw("learn", "-", "--model", tmp_path, stdin="\n".join(posts[6000:]))
    assert all(
        found["word"].startswith("t7w")
        for found in json.loads(tmrw("similar", "t7w0", "--by", "lsa", "--json", "--model", tmp_path))
    )
    manifest = Model(tmp_path).manifest()
    assert (manifest.settings.architecture, manifest.settings.weighting.shift, len(manifest.bags)) == ("cbow", 2, 1)
    assert "--lsa" in tmrw("similar", "tomorrow", "--by", "lsa", fails=True)


def test_queries_agree_between_python_the_command_line_and_http(starter, starter_server):
    snapshot = starter.snapshot
    assert "queen" in [word for word, _ in snapshot.analogy("man", "king", "woman", limit=5)]
    assert tmrw("analogy", "man", "king", "woman").split()[0] == snapshot.analogy("man", "king", "woman")[0][0]
    for by in ("skipgram", "svd", "ppmi", "brown"):
        (word, likeness), *_ = snapshot.similar("pizza", by)
        answer = httpx.get(
            f"{starter_server}/v1/similarity", params={"a": "pizza", "b": word, "by": by}, timeout=30
        ).json()
        assert answer["similarity"] == pytest.approx(likeness, abs=1e-3)
        answer = httpx.get(f"{starter_server}/v1/analogy?a=he&b=his&c=she&by={by}").json()
        assert [found["word"] for found in answer] == [word for word, _ in snapshot.analogy("he", "his", "she", by)]
    assert float(tmrw("similarity", "tomorrow", "tmrw")) == round(snapshot.similarity("tomorrow", "tmrw"), 3)
    assert "los\t-1\t" in tmrw("contexts", "angeles")


def test_scores_and_plots(learned_once, tmp_path):
    (tmp_path / "pairs.csv").write_text(
        "Word 1,Word 2,Human\nPizza,soup,9.5\npizza,morning,1\npizza,tasty,4\npizza,qzx,3\n"
    )
    (tmp_path / "questions.txt").write_text(": family\nhe his she her\nhe his she qzxqzx\n")
    pairs, questions = json.loads(tmrw("score", tmp_path / "pairs.csv", tmp_path / "questions.txt", "--json")).values()
    assert (
        pairs["coverage"] == 0.75
        and pairs["score"] >= 0.5
        and questions == {"measure": "accuracy", "score": 1, "coverage": 0.5}
    )
    tmrw("plot", "pizza", "--neighbours", 5, "--to", tmp_path / "map.png", "--model", learned_once)
    tmrw("plot", "cat", "dog", "$", "--kind", "dendrogram", "--to", tmp_path / "tree.svg")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG") and "dog" in (tmp_path / "tree.svg").read_text()


def test_a_planted_change_of_meaning_is_found_and_a_shuffled_control_raises_next_to_nothing(tmp_path, processes):
    babbler = Babbler(np.random.default_rng(0))
    early = babbler.posts(60_000) + babbler.around("pizza", "glorp", 400)
    late = babbler.posts(60_000) + babbler.around("tired", "glorp", 400)
    shuffled = random.Random(0).sample(early + late, len(early + late))
    for name, periods in (("planted", (early, late)), ("control", (shuffled[: len(early)], shuffled[len(early) :]))):
        for posts in periods:
            mixed = random.Random(1).sample(posts, len(posts))
            tmrw(
                "learn",
                "-",
                "--format",
                "text",
                "--model",
                tmp_path / name,
                "--clusters",
                50,
                "--threads",
                1,
                stdin="\n".join(mixed),
            )
    first = json.loads(tmrw("drift", "--json", "--since", len(early), "--model", tmp_path / "planted"))[0]
    assert first["word"] == "glorp" and first["significant"] and not set(first["then"]) & set(first["now"])

    def date_back(manifest):
        for entry in manifest.history:
            entry.time = time.time() - 86400 * (30 if entry.posts == 0 else 8 if entry.posts <= len(early) else 1)

    Model(tmp_path / "planted").update(date_back)
    assert json.loads(tmrw("drift", "--json", "--since", "7d", "--model", tmp_path / "planted"))[0] == first
    assert "nor a duration" in tmrw("drift", "--since", "soon", "--model", tmp_path / "planted", fails=True)
    control = history.shifts(Model(tmp_path / "control"), since=len(early), limit=10**6)
    assert len(control) > 1000 and sum(shift.significant for shift in control) <= len(control) / 500
    path = httpx.get(f"{processes.serve('--model', tmp_path / 'planted')}/v1/drift?word=glorp").json()
    assert [stop["neighbours"] for stop in path["stops"]] == [first["then"][:6], first["now"][:6]]


def test_the_commonest_words_get_no_star_for_the_jitter_that_they_share():
    chance, ranks = np.random.default_rng(0), np.arange(1, 15_001)
    words, frequency = np.array([f"w{rank}" for rank in ranks], object), 1_500_000 // ranks
    before = chance.normal(size=(len(ranks), DIMENSIONS))
    # As in real streams, the distance is least at about the hundredth word, and twice that at the tenth.
    jitter = np.interp(np.log(ranks), np.log([1, 10, 100, 1000, 15_000]), [0.4, 0.36, 0.22, 0.3, 0.26])
    jitter[[2, 700]] = 1.0
    after = before + jitter[:, None] * chance.normal(size=before.shape)
    then, now = (drift.Epoch(words, frequency, v / np.linalg.norm(v, axis=1, keepdims=True)) for v in (before, after))
    scores = {shift.word: shift.score for shift in drift.shifts(then, now, 100) if int(shift.word[1:]) <= 701}
    assert {word for word, score in scores.items() if score > 2} == {"w3", "w701"}
    assert min(scores["w3"], scores["w701"]) > drift.SIGNIFICANT


def test_history_is_bounded_and_keeps_its_ends():
    kept = []
    for posts in range(1000):
        kept = drift.thinned([*kept, EpochEntry(0, posts, "")])
    posts = [entry.posts for entry in kept]
    assert len(posts) == drift.MAX_EPOCHS and (posts[0], posts[-1]) == (0, 999) and any(200 < n < 900 for n in posts)


def test_features_let_a_crf_tag_words_that_it_never_saw(starter, tmp_path):
    snapshot, trainer, tagger = starter.snapshot, pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    for words, tag in ((["monday", "friday", "sunday"], "DAY"), (["pizza", "soup", "cake"], "FOOD")):
        trainer.append(token_features(snapshot, words), [tag] * 3)
    trainer.train(str(tmp_path / "crf"))
    tagger.open(str(tmp_path / "crf"))
    assert [tagger.tag(token_features(snapshot, [word])) for word in ("Tuesday", "pasta")] == [["DAY"], ["FOOD"]]
    known, unknown, mention = json.loads(tmrw("features", stdin="pasta\tN\nqzxqzx\tX\n@ann\t@\n"))
    assert (
        known["brown4"] == snapshot.path(snapshot.id_of("pasta"))[:4]
        and unknown == {"token": "qzxqzx"}
        and "v127" in mention
    )
    assert np.linalg.norm(token_vectors(snapshot, ["pasta", "qzxqzx", ""]), axis=1) == pytest.approx([1, 0, 0])
