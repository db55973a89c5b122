"""The command that lists what the stream has brought."""

import logging
import time
from typing import TYPE_CHECKING

import click

from stream.commands import options
from stream.commands.running import open_model, print_json, print_lines

if TYPE_CHECKING:
    from normalizer import Discovery

log = logging.getLogger(__name__)


@click.command(
    epilog=options.examples("tmrw new --model my-model | head", "tmrw new --since 7d --json --model my-model")
)
@options.option(
    "--since", metavar="DURATION", help="List only what was first seen within this time, such as 12h or 7d."
)
@options.model
@options.as_json
@options.logging
def new(since: str | None, location: str | None, as_json: bool, _: None) -> None:
    """List the words, spellings and acronyms that the stream has brought, newest first.

    A served mapping is made, and a served word is left alone. A suggested mapping is made only once you accept it with
    tmrw review pin. A word that is merely seen has no known meaning yet.
    """
    from normalizer import Normalizer

    found = Normalizer.load(open_model(location)).new(since)
    if as_json:
        print_json(found)
    elif found:
        rows = [("word", "stands for", "kind", "status", "uses", "first seen", "evidence"), *map(_row, found)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        print_lines("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows)
    else:
        log.warning("nothing is new%s", f" in the last {since}" if since else ": let tmrw learn read some posts")


def _row(one: Discovery) -> tuple[str, ...]:
    status = "served" if one.served else "suggested" if one.evidence else "seen"
    when, evidence = time.strftime("%Y-%m-%d %H:%M", time.localtime(one.first_seen)), ""
    if variant := one.evidence:
        evidence = f"confidence {variant.confidence:.2f}, skipgram {variant.skipgram:.2f}, svd {variant.svd:.2f}"
    return one.word, one.standard or "", one.kind, status, str(one.count), when, evidence
