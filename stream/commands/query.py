"""Commands that only read a model: similar, variants, status and export."""

import logging
import sys
from typing import TYPE_CHECKING

import click

from state.errors import TmrwError
from stream.commands import options
from stream.commands.running import open_model, print_json, print_lines, print_scored, write

if TYPE_CHECKING:
    from normalizer import Normalizer, Variant

log = logging.getLogger(__name__)


@click.command(epilog=options.examples("tmrw similar tomorrow", "tmrw similar tomorrow --by brown -n 30"))
@click.argument("word")
@options.by
@options.limit
@options.model
@options.as_json
@options.logging
def similar(word: str, by: str, limit: int, location: str | None, as_json: bool, _: None) -> None:
    """List the words that are used most like WORD."""
    print_scored(open_model(location).snapshot().similar(word, by, limit), as_json)


@click.command(epilog=options.examples("tmrw variants tomorrow", "tmrw variants Ozempic --query --model my-model"))
@click.argument("word")
@options.option(
    "--query", "as_query", is_flag=True, help="Give WORD and its spellings as an OR query for a search engine."
)
@options.model
@options.as_json
@options.logging
def variants(word: str, as_query: bool, location: str | None, as_json: bool, _: None) -> None:
    """List the learned spellings of WORD, with the evidence for each.

    For a name under tmrw review watch, list every misspelling in the window, however rare, with its uses there.
    """
    from normalizer import Normalizer

    normalizer = Normalizer.load(open_model(location))
    found = _with_window(normalizer, word)
    if as_query:
        query = " OR ".join(map(_search_term, (" ".join(word.split()), *(variant.variant for variant in found))))
        print_json(query) if as_json else print_lines([query])
        return
    if as_json:
        print_json(found)
        return
    if not found:
        meanings = " or ".join(repr(variant.standard) for variant in normalizer.standard_forms(word))
        log.warning(
            "no variants of %r are known%s", word, f": it is itself a variant of {meanings}" if meanings else ""
        )
        return
    width = max(len("variant"), *(len(variant.variant) for variant in found))
    rows = [
        f"{v.variant:<{width}}  {v.confidence:>10.2f}  {v.count:>7}  {v.skipgram:>8.2f}  {v.svd:>5.2f}  "
        f"{'same' if v.same_cluster else 'other':<7}  {v.edit_distance:>5}  {'labels' if v.labelled else 'stream'}"
        for v in found
    ]
    print_lines([f"{'variant':<{width}}  confidence    count  skipgram    svd  cluster  edits  from", *rows])


def _with_window(normalizer: Normalizer, word: str) -> list[Variant]:
    from msgspec.structs import replace

    from normalizer.decisions.layer import described
    from normalizer.decisions.phrases import canonical

    learned = normalizer.variants(word)
    if canonical(word) not in map(canonical, normalizer.watched):
        return learned
    (watched,) = normalizer.spellings([word]).names
    confidences = {(spelling.spelling, watched.name): spelling.confidence for spelling in watched.spellings}
    known = {v.variant: v for v in (*described(normalizer.snapshot, confidences, labelled=False), *learned)}
    return [replace(known[spelling.spelling], count=spelling.count) for spelling in watched.spellings]


def _search_term(text: str) -> str:
    """Quoted, as Lucene reads it, unless it is one plain word."""
    if text.isalnum() and text not in ("AND", "OR", "NOT"):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@click.command(epilog=options.examples("tmrw status --model redis://localhost:6379 --json"))
@options.model
@options.as_json
@options.logging
def status(location: str | None, as_json: bool, _: None) -> None:
    """Show what a model has learned, and what its learners are doing."""
    import msgspec

    from stream.status import status_of

    state = status_of(open_model(location).manifest())
    if as_json:
        print_json(state)
    else:
        print_lines(f"{name:<17} {_shown(value)}" for name, value in msgspec.structs.asdict(state).items())


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {amount:,}" for name, amount in value.items()) or "none"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int | float) else str(value or "none")


@click.command(
    epilog=options.examples(
        "tmrw export vectors vectors.bin", "tmrw export clusters > paths", "tmrw export lexicon | head"
    )
)
@click.argument(
    "kind",
    type=click.Choice(["vectors", "svd", "lsa", "clusters", "lexicon", "synonyms", "bigrams", "ppmi", "vocabulary"]),
)
@click.argument("file", required=False)
@options.option("--binary", is_flag=True, help="word2vec's binary form. A FILE that ends in .bin implies it.")
@options.option("--rare-words", is_flag=True, help="Include words that were used under 5 times, which may be secrets.")
@options.model
@options.logging
def export(kind: str, file: str | None, binary: bool, rare_words: bool, location: str | None, _: None) -> None:
    """Write part of a model for other tools, to FILE or to standard output."""
    from stream.exports import EXPORTS, Export

    if (binary or kind == "ppmi") and not file and sys.stdout.isatty():
        raise TmrwError(f"this export is binary: give a file, as in tmrw export {kind} FILE")
    write(EXPORTS[kind](Export(open_model(location), binary or ".bin" in (file or "")[-8:], rare_words)), file)
