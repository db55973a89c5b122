"""The normalizer's accuracy: python -m bench.accuracy SHARED [MODEL]"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click
from gensim.test.utils import datapath

from bench import spans
from bench.report import heading, row
from normalizer import Normalizer, english
from normalizer.evaluation import evaluate, normalize_tokens
from normalizer.labels import read_labels, read_posts
from normalizer.language import ENGLISH, Language
from normalizer.publishing import add_lexicon
from normalizer.ranker import Ranker
from normalizer.training import fit
from state.model import Model
from state.snapshot import Snapshot

PARTS = ("starter", "thresholds", "english")


def normalizer_for(snapshot: Snapshot, ranker: Ranker) -> Normalizer:
    """The never-write list is lifted, since the gold holds slurs."""
    snapshot = Snapshot(snapshot.parts)
    add_lexicon(snapshot, ranker, established=set())
    return Normalizer(snapshot, never_write=[])


def variants_alone(normalizer: Normalizer, path: Path) -> str:
    standards = defaultdict(set)
    for variant, standard in (pair for post in read_posts(path) for pair in post):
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
    words = sum(len(sentence.split()) for sentence in sentences)
    versions = (sentences, [s.lower() for s in sentences], [f"{s} #news" for s in sentences])
    edits = (sum(len(result.edits) for result in normalizer.normalize_many(texts)) for texts in versions)
    return ", ".join(f"{count / words:.3%}" for count in edits)


def misspellings_mended(normalizer: Normalizer, path: Path) -> str:
    """In the pairs of sentences that have equally many words."""
    pairs = [[side.split() for side in line.split("\t")] for line in path.read_text().splitlines()]
    pairs = [(noisy, clean) for noisy, clean in pairs if len(noisy) == len(clean)]
    mended = [
        form.lower() == meant.lower()
        for (noisy, clean), forms in zip(
            pairs, normalize_tokens(normalizer, [noisy for noisy, _ in pairs]), strict=True
        )
        for written, meant, form in zip(noisy, clean, forms, strict=True)
        if written.lower() != meant.lower()
    ]
    return f"{sum(mended) / len(mended):.1%}"


def calibration_error(normalizer: Normalizer, data: Path) -> str:
    """The mean gap between confidence and accuracy, over ten bins of the edits with a confidence of 0.1 or more."""
    bins, dev = defaultdict(list), spans.dev_spans(data)
    for span, result in zip(dev, normalizer.normalize_many([span.text for span in dev], threshold=0.1), strict=True):
        for edit in result.edits:
            if edit.start < span.end and edit.end > span.start:
                bins[min(9, int(edit.confidence * 10))].append(
                    edit.confidence - (edit.replacement.lower() in span.forms)
                )
    return f"{sum(abs(sum(gaps)) for gaps in bins.values()) / sum(map(len, bins.values())):.3f}"


def cases(normalizer: Normalizer, path: Path) -> str:
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return f"{sum(normalizer.normalize(case['text']).text == case['expected'] for case in rows)} of {len(rows)}"


def scores(normalizer: Normalizer, shared: Path) -> dict[str, object]:
    data, sets = shared / "data", shared / "data/normalization"
    return {
        **dict(zip(spans.FIGURES, spans.figures(spans.outcomes(normalizer, spans.dev_spans(data))), strict=True)),
        "Calibration error": calibration_error(normalizer, data),
        "JFLEG misspellings mended": misspellings_mended(normalizer, data / "spelling/jfleg.tsv"),
        "Words of clean news changed: as written, lower-cased, with a hashtag": clean_text(normalizer),
        "Cases": cases(normalizer, shared / "cases/normalize.jsonl"),
        "Li and Liu 2015, ERR": evaluate(normalizer, read_posts(sets / "liliu2015.norm")).err,
        "RoCS, ERR": evaluate(normalizer, read_posts(sets / "rocs.norm")).err,
        "UT Dallas variants alone": variants_alone(normalizer, sets / "utdallas-pairs.tsv"),
        "Spellings of tomorrow": spellings_of_tomorrow(normalizer, shared / "cases/tomorrow.txt"),
    }


def report_starter(snapshot: Snapshot, shared: Path) -> None:
    normalizers = (Normalizer.load(never_write=[]), normalizer_for(snapshot, Ranker.label_free(Language.of(ENGLISH))))
    columns = [scores(normalizer, shared) for normalizer in normalizers]
    heading("Set", "The starter", "The label-free ranker")
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def report_thresholds(_: Snapshot, shared: Path) -> None:
    heading("Threshold", *spans.FIGURES, "JFLEG", "Li and Liu, ERR")
    for threshold in (0.3, 0.5, 0.6, 0.7, 0.9):
        normalizer = Normalizer.load(never_write=[], threshold=threshold)
        row(
            threshold,
            *spans.figures(spans.outcomes(normalizer, spans.dev_spans(shared / "data"))),
            misspellings_mended(normalizer, shared / "data/spelling/jfleg.tsv"),
            evaluate(normalizer, read_posts(shared / "data/normalization/liliu2015.norm")).err,
        )


def report_english(snapshot: Snapshot, shared: Path) -> None:
    heading("Trained on the set's train.norm", "F1 on its dev set", "ERR")
    for name in ("lexnorm2015", "multilexnorm/en"):
        for extra in ([], [english.MODEL_LABELLED]):
            folder = shared / "data/normalization" / name
            ranker = fit.train(snapshot, read_labels([folder / "train.norm", *extra]))
            found = evaluate(normalizer_for(snapshot, ranker), read_posts(folder / "dev.norm"))
            row(name + " with the model-labelled list" * bool(extra), found.f1, found.err)


@click.command()
@click.argument("shared", type=click.Path(exists=True, path_type=Path))
@click.argument("model", default=english.STARTER, type=str)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
def main(shared: Path, model: str, parts: Sequence[str]) -> None:
    """SHARED holds data/ and cases/. MODEL, by default the starter, gives the counts to train over."""
    for part in parts:
        globals()[f"report_{part}"](Model(model).snapshot(), shared)


if __name__ == "__main__":
    main()
