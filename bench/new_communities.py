"""How the starter does on a community that it has never seen, and after learning from it with no labels.

python -m bench.new_communities SHARED/data WORK

For each source of recent posts it builds a starter without that source's posts and spans, in about five minutes.
WORK keeps each step's result, and gets the new served mappings as new-mappings.tsv, in a random order.
"""

import random
import shutil
from collections import Counter
from pathlib import Path

import click
import numpy as np

from bench.product import run
from bench.report import heading, row
from bench.spans import FIGURES, dev_spans, figures, outcomes
from normalizer import Normalizer, publishing
from normalizer.ranker import Ranker
from state import archive
from state.model import Model
from state.snapshot import Snapshot
from stream.learning import lifecycle
from tools.build_starter import build_starter
from tools.corpus import Corpus

# To save time, these starters learn half the posts, and their context networks make one pass, not three.
_STEP, _PASSES = 2, 1
_PARTS = {"Skip-gram": "skipgram", "The SVD": "svd", "Brown": "clusters"}


def models_for(data: Path, source: str, work: Path) -> tuple[Normalizer, Normalizer]:
    """The starter without the source, and the same after it has learned the source's posts."""
    starter, learned = work / "starter", work / "learned"
    work.mkdir(parents=True, exist_ok=True)
    if not starter.exists():
        build_starter(Corpus(data, source, _STEP), work, starter, _PASSES)
        shutil.rmtree(learned, ignore_errors=True)
    if not learned.exists():
        learned.mkdir()
        lifecycle.create(Model(learned), starter)
        run("learn", data / f"posts/{source}.txt.xz", "--model", learned, "--threads", 1, "--refresh-every", 1000)
    return Normalizer.load(starter), Normalizer.load(learned)


def served(normalizer: Normalizer) -> set[tuple[str, str]]:
    return {(found.variant, found.standard) for spellings in normalizer.lexicon.values() for found in spellings}


def without(part: str, snapshot: Snapshot, starter: Snapshot) -> Normalizer:
    """With one part's rows dealt out to the wrong words, so that it tells nothing, and the lexicon mined again."""
    arrays, order = snapshot.part(part), np.random.default_rng(0).permutation(len(snapshot.counts.keys))
    arrays |= {name: array[order] for name, array in arrays.items() if name in ("codes", "scales", "classes")}
    spoiled = Snapshot(snapshot.parts | {part: archive.pack(arrays)})
    publishing.add_lexicon(spoiled, Ranker.of(snapshot), publishing.established_words(starter))
    return Normalizer(spoiled)


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=Path)
@click.option("--source", "chosen", multiple=True, help="By default, all.")
def main(data: Path, work: Path, chosen: tuple[str, ...]) -> None:
    spans = [*Corpus(data).given_spans, *dev_spans(data)]
    sources = chosen or sorted(path.name.partition(".")[0] for path in data.glob("posts/*.txt.xz"))
    results, new, ablated = {}, [], {name: Counter[str]() for name in ("Nothing", *_PARTS)}
    for source in sources:
        before, after = models_for(data, source, work / source)
        own = [span for span in spans if span.source == source]
        results[source] = list(zip(outcomes(before, own), outcomes(after, own), strict=True))
        new += [(source, *mapping) for mapping in sorted(served(after) - served(before))]
        for name, tally in ablated.items():
            one = without(_PARTS[name], after.snapshot, before.snapshot) if name in _PARTS else after
            tally["errors"] += sum(outcome.is_error for outcome in outcomes(one, own))
            tally["served"] += len(served(one) & served(after) - served(before))
    results["All"] = [pair for source in sources for pair in results[source]]
    heading("Left out", "Spans", *FIGURES, "Errors", "After learning it", "Right, then wrong", "New served mappings")
    for source, pairs in results.items():
        errors = [sum(pair[side].is_error for pair in pairs) for side in (0, 1)]
        spoiled = sum(after.is_error and not before.is_error for before, after in pairs)
        row(
            source,
            len(pairs),
            *figures([before for before, _ in pairs]),
            errors[0],
            f"{errors[1]} ({errors[1] / errors[0] - 1:+.0%})",
            f"{spoiled / (len(pairs) - errors[0]):.1%}",
            sum(source in (mapping[0], "All") for mapping in new),
        )
    heading("Taken away", "Errors after learning", "New served mappings that remain")
    for name, tally in ablated.items():
        row(name, tally["errors"], tally["served"])
    random.Random(0).shuffle(new)
    (work / "new-mappings.tsv").write_text("".join("\t".join(mapping) + "\n" for mapping in new))


if __name__ == "__main__":
    main()
