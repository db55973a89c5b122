"""Rebuilds the bundled data that is computed: `make starter` for all of it, and `make language` for one language."""

import logging
from collections.abc import Sequence
from pathlib import Path

import click

from normalizer import language_id
from normalizer.labels import read_labels
from normalizer.language import ENGLISH, Language
from state.errors import TmrwError
from tools.build_languages import build_language, build_multilingual_ranker, build_word_list, labels_of
from tools.build_starter import build_label_free_ranker, build_starter
from tools.build_words import english_word_list, identifier
from tools.corpus import Corpus

PARTS = ("words", "label-free", "starter", "multilingual", "languages")


@click.group()
def tools() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")


@tools.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--work", type=Path, default="build/starter", show_default=True, help="Keeps the slow steps' results.")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--scowl", type=Path, default="/usr/share/dict/scowl", show_default=True)
def rebuild(data: Path, work: Path, parts: Sequence[str], scowl: Path) -> None:
    """DATA holds tweets/, posts/, spans/ and normalization/."""
    corpus, (english, *others) = Corpus(data), Language.bundled()
    work.mkdir(parents=True, exist_ok=True)
    if "words" in parts:
        language_id.PATH.write_bytes(identifier())
        (english.folder / "words.tmrw").write_bytes(english_word_list(scowl, corpus.posts()))
        for other in others:
            build_word_list(other)
    if "label-free" in parts:
        build_label_free_ranker(corpus, work)
    if "starter" in parts:
        build_starter(corpus, work, english.starter)
    if "multilingual" in parts:
        build_multilingual_ranker(corpus, work)
    for other in others if "languages" in parts else ():
        build_language(other, read_labels([labels_of(other, data)]))


@tools.command()
@click.argument("code")
@click.argument("labels", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def language(code: str, labels: Sequence[Path]) -> None:
    """Compute the rest of normalizer/languages/CODE/, from its language.toml and files of LABELS."""
    try:
        added, labelled = Language.of(code), read_labels(labels)
    except TmrwError as error:
        raise click.ClickException(str(error)) from error
    if added.code == ENGLISH:
        raise click.ClickException("English has more parts: use make starter")
    language_id.PATH.write_bytes(identifier())
    build_word_list(added)
    build_language(added, labelled)


if __name__ == "__main__":
    tools()
