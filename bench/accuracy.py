"""The normalizer's accuracy: python -m bench.accuracy SHARED MODEL"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from gensim.test.utils import datapath

from bench.report import heading, row
from normalizer import Normalizer, english
from normalizer.evaluation import evaluate, score
from normalizer.labels import Post, read_posts
from normalizer.publishing import add_lexicon
from normalizer.ranker import Ranker
from normalizer.training import fit
from state.brown import Clusters
from state.model import Model
from state.snapshot import Snapshot
from state.spaces.vectors import Vectors

PARTS = ("english", "starter", "languages", "ablation")


def normalizer_for(snapshot: Snapshot, ranker: Ranker) -> Normalizer:
    """The never-write list is lifted, since the gold holds slurs."""
    snapshot = Snapshot(snapshot.parts)
    add_lexicon(snapshot, ranker)
    return Normalizer(snapshot, never_write=[])


def variants_alone(normalizer: Normalizer, path: Path) -> str:
    standards = defaultdict(set)
    for [(variant, standard)] in read_posts(path):
        standards[variant.lower()].add(standard.lower())
    changed = [
        pair for pair in zip(standards, normalizer.normalize_column(standards), strict=True) if pair[0] != pair[1]
    ]
    right = sum(form in standards[variant] for variant, form in changed)
    return f"{right / len(standards):.1%} ({right / len(changed):.1%} of changes)"


def spellings_of_tomorrow(normalizer: Normalizer, path: Path) -> str:
    results = normalizer.normalize_column(f"see you {word} morning" for word in path.read_text().split())
    return f"{results.count('see you tomorrow morning')} of {len(results)}"


def clean_text(normalizer: Normalizer) -> str:
    """On the news articles of Lee, Pincombe and Welsh (2005), which gensim ships."""
    articles = Path(datapath("lee_background.cor")).read_text().splitlines()
    sentences = [sentence for article in articles for sentence in re.split(r"(?<=[.!?]) ", article)]
    edits = sum(len(result.edits) for result in normalizer.normalize_many(sentences))
    return f"{edits / sum(len(sentence.split()) for sentence in sentences):.3%}"


def calibration_error(normalizer: Normalizer, gold: Sequence[Post]) -> str:
    """The mean gap between confidence and accuracy, over ten bins of the edits with a confidence of 0.1 or more."""
    bins = defaultdict(list)
    for post, result in zip(
        gold, normalizer.normalize_many((" ".join(t for t, _ in post) for post in gold), threshold=0.1), strict=True
    ):
        for edit in result.edits:
            is_right = (edit.original.lower(), edit.replacement.lower()) in {(t.lower(), f.lower()) for t, f in post}
            bins[min(9, int(edit.confidence * 10))].append(edit.confidence - is_right)
    return f"{sum(abs(sum(gaps)) for gaps in bins.values()) / sum(map(len, bins.values())):.3f}"


def cases(normalizer: Normalizer, path: Path) -> str:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return f"{sum(normalizer.normalize(case['text']).text == case['expected'] for case in rows)} of {len(rows)}"


def english_scores(normalizer: Normalizer, shared: Path) -> dict[str, object]:
    sets = shared / "data/normalization"
    dev = read_posts(sets / "multilexnorm/en/dev.norm")
    return {
        "MultiLexNorm English dev, ERR": evaluate(normalizer, dev).err,
        "Li and Liu 2015, ERR": evaluate(normalizer, read_posts(sets / "liliu2015.norm")).err,
        "RoCS, ERR": evaluate(normalizer, read_posts(sets / "rocs.norm")).err,
        "UT Dallas variants alone": variants_alone(normalizer, sets / "utdallas-pairs.tsv"),
        "Spellings of tomorrow": spellings_of_tomorrow(normalizer, shared / "cases/tomorrow.txt"),
        "Cases": cases(normalizer, shared / "cases/normalize.jsonl"),
        "Words of clean news changed": clean_text(normalizer),
        "Calibration error": calibration_error(normalizer, dev),
    }


def report_english(snapshot: Snapshot, shared: Path) -> None:
    sets, columns = shared / "data/normalization", []
    for extra in ([], read_posts(english.MODEL_LABELLED)):
        lexnorm, multilexnorm = (
            normalizer_for(snapshot, fit.train(snapshot, read_posts(sets / name / "train.norm") + extra))
            for name in ("lexnorm2015", "multilexnorm/en")
        )
        f1 = evaluate(lexnorm, read_posts(sets / "lexnorm2015/dev.norm")).f1
        columns.append({"LexNorm2015 dev, F1": f1} | english_scores(multilexnorm, shared))
    heading("Set", "train.norm alone", "With the model-labelled list")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def report_starter(snapshot: Snapshot, shared: Path) -> None:
    columns = [
        english_scores(n, shared)
        for n in (Normalizer.load(never_write=[]), normalizer_for(snapshot, Ranker.label_free()))
    ]
    heading("Set", "The starter", "From scratch, with no labels")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def report_ablation(snapshot: Snapshot, shared: Path) -> None:
    """Each source of evidence is taken away in turn, from training and from use alike."""
    counts, clusters, sets = snapshot.counts, snapshot.clusters, shared / "data/normalization"
    no_vectors = Vectors.of(np.zeros((len(counts.keys), 128), np.float32))
    whole = {"counts": counts, "clusters": clusters, "skipgram": snapshot.skipgram, "svd": snapshot.svd}
    removals = {
        "The pair counts": {"counts": counts.without_pairs_below(1 << 62)},
        "Skip-gram": {"skipgram": no_vectors},
        "The SVD": {"svd": no_vectors},
        "Brown": {"clusters": Clusters(np.zeros_like(clusters.classes), ["0"])},
    }
    removals = {
        "Nothing": {},
        **removals,
        "All four": {part: value for one in removals.values() for part, value in one.items()},
    }
    heading("Taken away", "MultiLexNorm English dev, ERR", "Li and Liu, ERR", "RoCS, ERR", "Spellings of tomorrow")
    for name, removal in removals.items():
        reduced = Snapshot.of(**whole | removal)
        normalizer = normalizer_for(reduced, fit.train(reduced, read_posts(sets / "multilexnorm/en/train.norm")))
        scores = [
            evaluate(normalizer, read_posts(sets / path)).err
            for path in ("multilexnorm/en/dev.norm", "liliu2015.norm", "rocs.norm")
        ]
        row(name, *scores, spellings_of_tomorrow(normalizer, shared / "cases/tomorrow.txt"))


def most_frequent_label(train: Sequence[Post], gold: Sequence[Post]) -> float:
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for post in train:
        for token, form in post:
            labels[token.lower()][form.lower()] += 1
    best = {token: forms.most_common(1)[0][0] for token, forms in labels.items()}
    return score(gold, [[best.get(token.lower(), token) for token, _ in post] for post in gold]).err


def report_languages(snapshot: Snapshot, shared: Path) -> None:
    """With no posts in these languages: the counts are the English starter's."""
    heading("Language", "Most frequent label, ERR", "tmrw, ERR")
    starter = Model(english.STARTER).snapshot()
    for path in sorted(shared.glob("data/normalization/multilexnorm/*/dev.norm")):
        if path.parent.name != "en":
            train, gold = read_posts(path.with_name("train.norm")), read_posts(path)
            normalizer = normalizer_for(starter, fit.train(starter, train))
            row(path.parent.name, most_frequent_label(train, gold), evaluate(normalizer, gold).err)


@click.command()
@click.argument("shared", type=click.Path(exists=True, path_type=Path))
@click.argument("model")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(shared: Path, model: str, parts: Sequence[str]) -> None:
    """SHARED holds data/ and cases/. MODEL was learned from the tweets with --from-scratch."""
    for part in parts:
        globals()[f"report_{part}"](Model(model).snapshot(), shared)


if __name__ == "__main__":
    main()
