"""The accuracy of the `hashtag` and `masked` kinds of edit: python -m bench.kinds DATA"""

from collections.abc import Sequence
from pathlib import Path

import click
import wordsegment

from bench.report import heading, row
from normalizer import Normalizer
from normalizer.language import ENGLISH, Language
from normalizer.results import Kind, Result

_USUAL: tuple[Kind, ...] = ("spelling", "acronym")
_PUNCTUATION = ".,!?;:\"'()"


def read_pairs(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().split("\n") if line]


def share_split(splits: Sequence[str], pairs: list[list[str]]) -> str:
    right = sum(split.lower() in gold.lower().split("|") for split, (_, gold) in zip(splits, pairs, strict=True))
    return f"{right / len(pairs):.1%}"


def report_hashtags(normalizer: Normalizer, data: Path) -> None:
    wordsegment.load()
    heading("Set", "Tags", "tmrw", "tmrw, without the capitals", "wordsegment")
    for path in sorted((data / "hashtags").glob("*.tsv")):
        pairs = read_pairs(path)
        tags = [f"#{tag}" for tag, _ in pairs]
        columns = (
            normalizer.normalize_column(tags, kinds=["hashtag"]),
            normalizer.normalize_column(map(str.lower, tags), kinds=["hashtag"]),
            [" ".join(wordsegment.segment(tag)) for tag in tags],
        )
        row(path.name, len(pairs), *(share_split(splits, pairs) for splits in columns))


def words_of(text: str, result: Result) -> list[str]:
    """What became of each of a text's words."""
    words, start = [], 0
    for word in text.split():
        start, written = text.index(word, start), word
        for edit in reversed(result.edits):
            if start <= edit.start < start + len(word):
                written = written[: edit.start - start] + edit.replacement + written[edit.end - start :]
        words.append(written)
        start += len(word)
    return words


def share_restored(normalizer: Normalizer, pairs: list[list[str]], kinds: Sequence[Kind]) -> tuple[int, str, str]:
    """Of the words that differ from the clean sentence's in more than letter case, slurs aside."""
    results, outcomes = normalizer.normalize_many((noisy for noisy, _ in pairs), kinds=kinds), []
    for (noisy, clean), result in zip(pairs, results, strict=True):
        for words in zip(noisy.split(), clean.split(), words_of(noisy, result), strict=True):
            written, meant, made = (word.lower().strip(_PUNCTUATION) for word in words)
            if written != meant and meant not in Language.of(ENGLISH).never_write:
                outcomes.append((made == meant, made not in (meant, written)))
    right, wrong = (f"{sum(column) / len(outcomes):.1%}" for column in zip(*outcomes, strict=True))
    return len(outcomes), right, wrong


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", help="The starter by default.")
def main(data: Path, model: str | None) -> None:
    """DATA holds hashtags/ and spelling/."""
    normalizer = Normalizer.load(model)
    report_hashtags(normalizer, data)
    heading("Kinds", "Disguised words in noisyhate.tsv", "Restored", "Changed to another word")
    for kinds in (_USUAL, (*_USUAL, "masked")):
        row(", ".join(kinds), *share_restored(normalizer, read_pairs(data / "spelling/noisyhate.tsv"), kinds))


if __name__ == "__main__":
    main()
