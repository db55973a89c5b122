"""Rebuilds everything in normalizer/english/ that is computed: `make starter`."""

import logging
from collections.abc import Sequence
from pathlib import Path

import click

from normalizer import english
from tools.build_starter import build_label_free_ranker, build_starter
from tools.build_words import build_word_list
from tools.corpus import Corpus

PARTS = ("words", "label-free", "starter")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default="build/starter", show_default=True, help="Keeps the slow steps' results.")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--scowl", type=Path, default="/usr/share/dict/scowl", show_default=True)
def rebuild(data: Path, work: Path, parts: Sequence[str], scowl: Path) -> None:
    """DATA holds tweets/, posts/ and spans/."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    corpus = Corpus(data)
    work.mkdir(parents=True, exist_ok=True)
    if "words" in parts:
        english.WORD_LIST.write_bytes(build_word_list(scowl, corpus.posts()))
    if "label-free" in parts:
        build_label_free_ranker(corpus, work)
    if "starter" in parts:
        build_starter(corpus, work, english.STARTER)


if __name__ == "__main__":
    rebuild()
