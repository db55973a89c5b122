"""The languages other than English: python -m bench.languages SHARED/data WORK

WORK keeps the models that are learned from each language's unlabelled posts.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import click

from bench.accuracy import normalizer_for
from bench.product import run
from bench.report import heading, row
from normalizer.evaluation import normalize_tokens, score
from normalizer.labels import Labels, Post, read_labels, read_posts
from normalizer.language import Language
from normalizer.ranker import Ranker
from normalizer.training import fit
from state.model import Model
from state.refresh import empty_snapshot
from state.snapshot import Snapshot
from tools.build_languages import THRESHOLD, labels_of

_FOLDS = 4
_COLUMNS = ("Most frequent label", "Out of the box", "Trained", "Then learning posts", "Learning posts first")
Answers = list[list[str]]


def most_frequent_label(train: Sequence[Post], tokens: Answers) -> Answers:
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for post in train:
        for token, form in post:
            labels[token.lower()][form.lower()] += 1
    best = {token: forms.most_common(1)[0][0] for token, forms in labels.items()}
    return [[best.get(token.lower(), token) for token in post] for post in tokens]


def answers(
    language: Language, train: Sequence[Post], labels: Labels, gold: Sequence[Post], stream: Snapshot | None
) -> list[Answers]:
    """For each of `_COLUMNS`. Without a `stream`, the last two are left out."""
    tokens, nothing = [[token for token, _ in post] for post in gold], empty_snapshot()

    def by(snapshot: Snapshot, ranker: Ranker, threshold: float = fit.THRESHOLD) -> Answers:
        return normalize_tokens(normalizer_for(snapshot, replace(ranker, threshold=threshold)), tokens)

    ranker = fit.train(nothing, labels, language)
    found = [most_frequent_label(train, tokens), by(nothing, ranker, THRESHOLD), by(nothing, ranker)]
    return [*found, by(stream, ranker), by(stream, fit.train(stream, labels, language))] if stream else found


def learned(language: Language, data: Path, work: Path) -> Snapshot | None:
    posts, model = data / f"languages/{language.code}.txt.xz", work / language.code
    if posts.exists() and not model.exists():
        run("learn", posts, "--model", model, "--language", language.code, "--from-scratch", "--threads", 1)
    return Model(model).snapshot() if posts.exists() else None


def scores(language: Language, path: Path, stream: Snapshot | None) -> list[float]:
    """On the dev set, or where there is none by cross-validation."""
    posts, labelled = read_posts(path), read_labels([path]).posts
    splits = [(posts, labelled, read_posts(dev))] if (dev := path.with_name("dev.norm")).exists() else []
    for fold in range(0 if splits else _FOLDS):
        others = [place for place in range(len(posts)) if place % _FOLDS != fold]
        splits.append(([posts[i] for i in others], [labelled[i] for i in others], posts[fold::_FOLDS]))
    found = [answers(language, train, Labels(labels), gold, stream) for train, labels, gold in splits]
    gold = [post for *_, own in splits for post in own]
    return [score(gold, [post for fold in column for post in fold]).err for column in zip(*found, strict=True)]


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=Path)
@click.option("--language", "codes", multiple=True, help="By default, all.")
def main(data: Path, work: Path, codes: Sequence[str]) -> None:
    heading("Language", "Scored by", *_COLUMNS)
    gains = []
    for language in map(Language.of, codes) if codes else Language.bundled()[1:]:
        path = labels_of(language, data)
        found, has_dev = scores(language, path, learned(language, data, work)), path.with_name("dev.norm").exists()
        gains += [found[2] - found[0]] * has_dev
        row(language.name, "dev set" if has_dev else f"{_FOLDS} folds", *found)
    if gains:
        print(f"\nOn the dev sets, training gives {mean(gains):.1f} more than the most frequent label.")


if __name__ == "__main__":
    main()
