"""The command that lists what people are talking about."""

import logging
import time
from typing import TYPE_CHECKING

import click

from stream.commands import options
from stream.commands.running import open_model, print_json, print_lines

if TYPE_CHECKING:
    from state.spaces.topics import Topic, TopicList

log = logging.getLogger(__name__)

_BARS = "▁▂▃▄▅▆▇█"


@click.command(epilog=options.examples("tmrw learn posts.jsonl --lsa --model my-model", "tmrw topics --model my-model"))
@options.option("--words", type=click.IntRange(1), default=10, help="How many of each topic's words to list.")
@options.model
@options.as_json
@options.logging
def topics(words: int, location: str | None, as_json: bool, _: None) -> None:
    """List the LDA topics of the latest posts, largest first, with each one's share over time.

    The model must have learned with --lsa. A topic keeps its number from one version to the next.
    """
    found = open_model(location).snapshot().topics(words)
    if as_json:
        print_json(found)
    elif found.topics:
        print_lines([f"topic  share  {'over time':<10}  words", *map(_line, found.topics)])
        log.info("%s", _span(found))
    else:
        log.warning("there are too few posts for topics: let tmrw learn read more")


def _line(topic: Topic) -> str:
    most = max(topic.shares) or 1
    bars = "".join(_BARS[round(share / most * (len(_BARS) - 1))] for share in topic.shares)
    return f"{topic.number:>5}  {topic.share:>5.1%}  {bars:<10}  {' '.join(one.word for one in topic.words)}"


def _span(found: TopicList) -> str:
    first = found.starts[0]
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(first)) if found.unit == "seconds" else f"post {first + 1:,}"
    return f"{sum(found.posts):,} posts, from {since} on. Each row of bars has its own scale"
