import gc
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from bench.product import read_corpus
from bench.report import heading
from bench.speed import analysis, kafka, learning, normalizing, vectors, wide
from bench.speed.workbench import CORES, Workbench, on_cores
from normalizer import english

_RACES = {
    "vectors": vectors.race,
    "learning": learning.race,
    "brown": analysis.race_brown,
    "svd": analysis.race_svd,
    "normalizing": normalizing.race,
    "http": normalizing.load_server,
    "kafka": kafka.race,
}
_SURVEYS = {"inputs": wide.inputs, "commands": wide.commands, "routes": wide.routes, "tenfold": wide.tenfold}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("--posts", "limit", type=int, help="Only the first so many.")
@click.option("--starter", type=Path, default=english.STARTER, help="One that has not learned the corpus.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Labelled sets, for quality beside speed.")
@click.option("--part", "parts", type=click.Choice([*_RACES, *_SURVEYS]), multiple=True, default=list(_RACES))
def main(corpus: Sequence[str], limit: int | None, starter: Path, data: Path | None, parts: Sequence[str]) -> None:
    """CORPUS is any files of posts. Work runs on one core unless its row says otherwise."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(read_corpus(corpus)[:limit], starter, data, Path(scratch))
        if _RACES.keys() & parts:
            heading("Work", "tmrw", "Peer", "Ratio", "Quality and notes")
        for part in parts:
            gc.freeze()  # Or whichever side set off a full collection would pay for walking the corpus.
            with on_cores(CORES[:1]):
                (_RACES | _SURVEYS)[part](bench)


if __name__ == "__main__":
    main()
