"""tmrw review: the commands that make, list and take back a model's decisions."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stream.commands import options
from stream.commands.running import print_json, print_lines

if TYPE_CHECKING:
    from normalizer import Decision, Review

log = logging.getLogger(__name__)

_SHOWN = 20
_word_file = options.option("--file", type=options.FILE, help="Also those in this file, one a line.")


@click.group(
    epilog=options.examples(
        'tmrw review pin brb "be right back" --model my-model',
        "tmrw review watch Ozempic 'Taylor Swift' --model my-model",
        "tmrw review undo --model my-model",
    )
)
def review() -> None:
    """Correct a model, and watch names.

    Decisions are kept in the model, apart from its versions. Running servers and relays obey them within 2 s.
    """


@review.command()
@click.argument("variant", required=False)
@click.argument("form", required=False)
@options.option("--file", type=options.FILE, help="Lines of a variant, a tab and its form.")
@options.required_model
@options.as_json
@options.logging
def pin(variant: str | None, form: str | None, file: Path | None, location: str, as_json: bool, _: None) -> None:
    """Always write FORM for VARIANT. This also accepts a suggestion. Put a phrase in quotes."""
    from normalizer.word_files import read_pins

    if form is None and (variant is not None or not file):
        raise click.UsageError("Give a VARIANT and its FORM, or --file.")
    pins = (read_pins(file) if file else {}) | ({} if variant is None or form is None else {variant: form})
    _report(_open(location).pin_many(pins), as_json)


@review.command()
@click.argument("variant")
@click.argument("form", required=False)
@options.required_model
@options.as_json
@options.logging
def reject(variant: str, form: str | None, location: str, as_json: bool, _: None) -> None:
    """Never write FORM for VARIANT. With no FORM, make no mapping for VARIANT at all."""
    _report(_open(location).reject(variant, form), as_json)


@review.command()
@click.argument("words", metavar="WORD...", nargs=-1)
@_word_file
@options.required_model
@options.as_json
@options.logging
def protect(words: Sequence[str], file: Path | None, location: str, as_json: bool, _: None) -> None:
    """Never change these words or phrases. Put a phrase in quotes."""
    _report(_open(location).protect(*_listed(words, file)), as_json)


@review.command()
@click.argument("names", metavar="NAME...", nargs=-1)
@_word_file
@options.required_model
@options.as_json
@options.logging
def watch(names: Sequence[str], file: Path | None, location: str, as_json: bool, _: None) -> None:
    """Protect these names, and mend their misspellings. Give each with its capitals, and a phrase in quotes."""
    _report(_open(location).watch(*_listed(names, file)), as_json)


@review.command()
@click.argument("words", metavar="WORD...", nargs=-1)
@_word_file
@options.required_model
@options.as_json
@options.logging
def forget(words: Sequence[str], file: Path | None, location: str, as_json: bool, _: None) -> None:
    """Remove these words from all that is stored and served, and do not learn them again.

    Their possessives and hashtags go too. Undo lets them be learned anew, and brings nothing back.
    """
    _report(_open(location).forget(*_listed(words, file)), as_json)


@review.command("log")
@options.required_model
@options.as_json
@options.logging
def list_decisions(location: str, as_json: bool, _: None) -> None:
    """List the decisions, oldest first."""
    decisions = _open(location).log()
    if as_json:
        print_json(decisions)
    elif decisions:
        print_lines(map(_line, decisions))
    else:
        log.info("there are no decisions yet")


@review.command()
@click.argument("number", metavar="[ID]", type=int, required=False)
@options.required_model
@options.as_json
@options.logging
def undo(number: int | None, location: str, as_json: bool, _: None) -> None:
    """Take back the decision with this ID, or else all that the last command decided."""
    _report(_open(location).undo(number), as_json)


def _open(location: str) -> Review:
    from normalizer import Review

    return Review(location)


def _listed(words: Sequence[str], file: Path | None) -> list[str]:
    from normalizer.word_files import read_phrases

    if not words and not file:
        raise click.UsageError("Give at least one word, or --file.")
    return [*words, *(read_phrases(file) if file else ())]


def _report(decisions: list[Decision], as_json: bool) -> None:
    if as_json:
        print_json(decisions)
        return
    print_lines(map(_line, decisions[:_SHOWN]))
    if len(decisions) > _SHOWN:
        log.info("and %s more", f"{len(decisions) - _SHOWN:,}")


def _line(decision: Decision) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(decision.time))
    subject = (decision.word or "(a word that is not kept)") + (f" -> {decision.form}" if decision.form else "")
    return f"{decision.id:>4}  {moment}  {decision.action:<7}  {subject}" + ("  (undone)" if decision.undone else "")
