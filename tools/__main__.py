"""Rebuilds everything in this folder that is computed: `make starter`."""

import logging
import lzma
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import click

from normalizer import english
from normalizer.labels import read_posts
from state.model import Model
from tools.build_starter import build_label_free_ranker, build_starter
from tools.build_words import build_word_list

_SAMPLE_STEPS = (1, 10, 80)  # The label-free ranker sees every post, a tenth, and an eightieth.


@click.command()
@click.argument("tweets", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--scowl", type=Path, default="/usr/share/dict/scowl", show_default=True)
def rebuild(tweets: Path, labels: Path, scowl: Path) -> None:
    """TWEETS is a folder of .txt.xz files, and LABELS a .norm file."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    english.WORD_LIST.write_bytes(build_word_list(scowl))
    posts = read_posts(labels) + read_posts(english.MODEL_LABELLED)
    with tempfile.TemporaryDirectory() as scratch:
        models = []
        for step in _SAMPLE_STEPS:
            sample = Path(scratch, f"{step}.txt")
            with sample.open("wb") as out:
                for path in sorted(tweets.glob("*.txt.xz")):
                    with lzma.open(path) as lines:
                        out.writelines(islice(lines, 0, None, step))
            folder = sample.with_suffix("")
            subprocess.run(
                [
                    sys.executable,
                    "-m",
                    "stream",
                    "learn",
                    sample,
                    "--model",
                    folder,
                    "--from-scratch",
                    "--threads",
                    "1",
                ],
                check=True,
            )
            models.append(Model(folder))
        build_label_free_ranker(models, posts)
        build_starter(models[0], posts, english.STARTER)


if __name__ == "__main__":
    rebuild()
