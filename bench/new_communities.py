"""How the starter does on a community that it has never seen, and after learning from it with no labels.

python -m bench.new_communities SHARED/data WORK

For each source of recent posts it builds a starter without that source's posts and spans, in about five minutes.
WORK keeps each step's result, and gets the new served mappings as new-mappings.tsv, in a random order.
"""

import random
import shutil
from pathlib import Path

import click

from bench.product import run
from bench.report import heading, row
from bench.spans import FIGURES, dev_spans, figures, outcomes
from normalizer import Normalizer
from state.model import Model
from stream.learning import lifecycle
from tools.build_starter import build_starter
from tools.corpus import Corpus

# To save time, these starters learn half the posts, and their context networks make one pass, not three.
_STEP, _PASSES = 2, 1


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


@click.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=Path)
@click.option("--source", "chosen", multiple=True, help="By default, all.")
def main(data: Path, work: Path, chosen: tuple[str, ...]) -> None:
    spans = [*Corpus(data).given_spans, *dev_spans(data)]
    sources = chosen or sorted(path.name.partition(".")[0] for path in data.glob("posts/*.txt.xz"))
    results, new = {}, []
    for source in sources:
        before, after = models_for(data, source, work / source)
        own = [span for span in spans if span.source == source]
        results[source] = list(zip(outcomes(before, own), outcomes(after, own), strict=True))
        new += [(source, *mapping) for mapping in sorted(served(after) - served(before))]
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
    random.Random(0).shuffle(new)
    (work / "new-mappings.tsv").write_text("".join("\t".join(mapping) + "\n" for mapping in new))


if __name__ == "__main__":
    main()
