"""Finds acronyms' phrases with the list of acronyms taken away: python -m bench.acronyms MODEL...

Each MODEL is one that `tmrw learn --from-scratch` made. The list only scores the answers. Each acronym is answered by a
scorer that was fitted without it (five folds), and a phrase is right only if the list gives that very phrase.
"""

import zlib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import click
import msgspec
import numpy as np

from bench.report import heading, row, timed
from normalizer import english
from normalizer.acronyms.expansions import LIKELY, SURE, expansions
from normalizer.acronyms.features import ordinary_words
from normalizer.acronyms.scorer import WEIGHTS, Scorer
from normalizer.training.acronyms import example, letters_of, read_meanings
from state.model import Model

_FOLDS = 5
_FREQUENT = (20, 50, 100, 200)
_BANDS = (LIKELY, 0.5, 0.7, SURE, 1.01)


def fold_of(word: str) -> int:
    return zlib.crc32(word.encode()) % _FOLDS


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.0%})"


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option("--list", "path", type=Path, default=english.FOLDER / "acronyms.tsv")
@click.option("--show", is_flag=True, help="Print the answers that are sure, but not the list's.")
@click.option("--save", is_flag=True, help="Then fit on the whole list, and replace the built-in weights.")
def main(models: tuple[str, ...], path: Path, show: bool, save: bool) -> None:
    meanings, snapshots = read_meanings(path), [Model(model).snapshot() for model in models]
    examples = [example(snapshot, meanings) for snapshot in snapshots]
    folds = [
        np.array(list(map(fold_of, snapshot.counts.words)))[proposals.acronyms]
        for snapshot, (proposals, _) in zip(snapshots, examples, strict=True)
    ]
    scorers = [
        Scorer.fit(
            [(found.rows(of != fold), right[of != fold]) for (found, right), of in zip(examples, folds, strict=True)]
        )
        for fold in range(_FOLDS)
    ]
    answers, tallies = [], {}
    for model, snapshot in zip(models, snapshots, strict=True):
        counts, first = snapshot.counts, {}
        for fold, scorer in enumerate(scorers):
            found = expansions(snapshot, [word for word in counts.words if fold_of(word) == fold], 0, scorer)
            first |= {word: phrases[0] for word, phrases in found.items()}
        right = {word for word, best in first.items() if letters_of(best.phrase) in meanings.get(word, ())}
        answers += [(best, word in right) for word, best in first.items()]
        unknown = ~np.isin(counts.keys, ordinary_words())
        tallies[model] = Counter(
            (least, word in right)
            for word, uses in zip(counts.words[unknown], counts.frequency[unknown], strict=True)
            for least in _FREQUENT
            if word in meanings and word.isalnum() and uses >= least
        )

    heading("Right at the first suggestion", *(f"{least} uses or more" for least in _FREQUENT), "Seconds")
    seconds = [f"{timed(lambda: expansions(snapshot, scorer=scorers[0]))[0]:.2f}" for snapshot in snapshots]  # noqa: B023
    tallies["All together"] = sum(tallies.values(), Counter())
    for (name, tally), taken in zip(tallies.items(), [*seconds, ""], strict=True):
        row(name, *(share(tally[n, True], tally[n, True] + tally[n, False]) for n in _FREQUENT), taken)
    heading("Confidence, among all words", "The list's phrase", "Another phrase", "Not in the list")
    for low, high in pairwise(_BANDS):
        band = [(best, is_right) for best, is_right in answers if low <= best.confidence < high]
        hits, listed = sum(is_right for _, is_right in band), sum(best.acronym in meanings for best, _ in band)
        row(f"{low} to {min(high, 1)}", share(hits, len(band)), listed - hits, len(band) - listed)
    for best, is_right in answers:
        if show and best.confidence >= SURE and not is_right:
            print(best)
    if save:
        WEIGHTS.write_bytes(msgspec.json.format(msgspec.json.encode(Scorer.fit(examples))) + b"\n")


if __name__ == "__main__":
    main()
