"""Commands for studying a model: similarity, analogy, contexts, drift, plot, score and features."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import click

from state.errors import TmrwError
from state.window import Window
from stream.commands import options
from stream.commands.running import open_model, print_json, print_lines, print_scored, write
from stream.formats.options import ReadOptions


@click.command(epilog=options.examples("tmrw similarity tomorrow 2mrw --by svd"))
@click.argument("words", metavar="WORD WORD", nargs=2)
@options.by
@options.model
@options.logging
def similarity(words: tuple[str, str], by: str, location: str | None, _: None) -> None:
    """Show how alike two words are used."""
    print_lines([f"{open_model(location).snapshot().similarity(*words, by):.3f}"])


@click.command(epilog=options.examples("tmrw analogy man king woman"))
@click.argument("words", metavar="A B C", nargs=3)
@options.by
@options.limit
@options.model
@options.as_json
@options.logging
def analogy(words: tuple[str, str, str], by: str, limit: int, location: str | None, as_json: bool, _: None) -> None:
    """A is to B as C is to what?"""
    print_scored(open_model(location).snapshot().analogy(*words, by, limit), as_json)


@click.command(epilog=options.examples("tmrw contexts tomorrow"))
@click.argument("word")
@options.limit
@options.model
@options.as_json
@options.logging
def contexts(word: str, limit: int, location: str | None, as_json: bool, _: None) -> None:
    """List the strongest contexts in WORD's sparse vector: a word, its position, and the PPMI."""
    found = open_model(location).snapshot().contexts(word, limit)
    if as_json:
        print_json([{"word": other, "position": position, "ppmi": round(value, 4)} for other, position, value in found])
    else:
        print_lines(f"{other}\t{position:+d}\t{value:.3f}" for other, position, value in found)


def _posts_or_duration(text: str) -> int | timedelta:
    if text.strip() == "0":
        return 0
    try:
        window = Window.parse(text)
    except TmrwError:
        raise ValueError(f"{text!r} is neither a number of posts (500000) nor a duration (90m, 12h, 7d).") from None
    return window.size if window.unit == "posts" else timedelta(seconds=min(window.size, 10**12))


@click.command(epilog=options.examples("tmrw drift --model my-model", "tmrw drift lit --since 7d --model my-model"))
@click.argument("word", required=False)
@options.option(
    "--since",
    type=_posts_or_duration,
    metavar="POSTS|DURATION",
    help="Compare with the model after this many posts (500000) or this long ago (7d), not with its first epoch.",
)
@options.limit
@options.model
@options.as_json
@options.logging
def drift(
    word: str | None, since: int | timedelta | None, limit: int, location: str | None, as_json: bool, _: None
) -> None:
    """List the words whose meaning has moved most, or show WORD's neighbours then and now.

    A star marks a move that frequency does not explain.
    """
    from state import history

    found = history.shifts(open_model(location), word, since, limit)
    if as_json:
        print_json(found)
    else:
        print_lines(
            f"{s.word}  {s.score:.1f}{' *' * s.significant}\n  then: {' '.join(s.then)}\n  now:  {' '.join(s.now)}"
            for s in found
        )


@click.command(
    epilog=options.examples(
        "tmrw plot tomorrow --neighbours 25 --to map.png",
        "tmrw plot cat dog pizza soup --kind dendrogram --to tree.svg",
    )
)
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@options.option("--to", "target", type=Path, required=True, help="A .png, .svg or .pdf file.")
@options.option("--kind", type=click.Choice(["map", "dendrogram"]), default="map", help="A 2-D projection, or a tree.")
@options.option("--neighbours", type=click.IntRange(0, 200), default=0, help="Add this many of each word's neighbours.")
@options.by
@options.model
@options.logging
def plot(
    words: Sequence[str], target: Path, kind: str, neighbours: int, by: str, location: str | None, _: None
) -> None:
    """Draw words to a file."""
    from stream import plots

    snapshot = open_model(location).snapshot()
    more = [other for word in words for other, _ in snapshot.similar(word, by, neighbours)]
    plots.plot(snapshot, [*words, *more], by, kind, target)


@click.command(epilog=options.examples("tmrw score men3000.tsv questions-words.txt --by svd"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.FILE)
@options.by
@options.model
@options.as_json
@options.logging
def score(files: Sequence[Path], by: str, location: str | None, as_json: bool, _: None) -> None:
    """Score a model on word similarity (two words and a number a line) and analogies (four words a line)."""
    from normalizer.word_files import read_lines
    from state import quality

    snapshot = open_model(location).snapshot()
    scores = {str(path): quality.score(snapshot, by, str(path), read_lines(path)) for path in files}
    if as_json:
        print_json(scores)
    else:
        print_lines(
            f"{name}\t{found.measure} {found.score:.3f}\tcoverage {found.coverage:.1%}"
            for name, found in scores.items()
        )


@click.command(epilog=options.examples("tmrw features train.conll > features.jsonl"))
@click.argument("source", default="-")
@options.option(
    "--vectors", type=click.Choice(["skipgram", "svd", "lsa", "none"]), default="skipgram", help="Which to add."
)
@options.model
@options.logging
def features(source: str, vectors: str, location: str | None, _: None) -> None:
    """Give each token its Brown prefixes and its vector, for a tagger.

    SOURCE has a token at the start of each line, and a blank line after each post. Each post becomes a line of
    JSON: a list with one object for each token.
    """
    import msgspec

    from normalizer.labels import split_posts
    from state.features import token_features
    from stream.sources.files import FileSource

    snapshot, file = open_model(location).snapshot(), FileSource(source, ReadOptions(format="text"))

    def lines() -> Iterator[bytes]:
        for post in split_posts(file.lines()):
            tokens = [columns[0].partition(" ")[0].encode(errors="replace").decode() for columns in post]
            found = token_features(snapshot, tokens, vectors=None if vectors == "none" else vectors)
            yield (
                msgspec.json.encode([{"token": token} | own for token, own in zip(tokens, found, strict=True)]) + b"\n"
            )

    write(lines())
