"""Each option, declared once. `--some-name` can also be given as TMRW_SOME_NAME."""

import codecs
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from stream.formats.options import ReadOptions

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SECONDS = click.FloatRange(0.01, 1e7)


def option(flag: str, *names: str, **settings: Any) -> Decorator:
    variable = "TMRW_" + flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    shows_default = settings.get("default") is not None and not settings.get("is_flag")
    return click.option(flag, *names, envvar=variable, show_envvar=True, show_default=shows_default, **settings)


def group(name: str, build: Callable[..., Any], **members: Decorator) -> Decorator:
    """Several options that reach the command as one argument, `build(**their values)`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gathered(**values: Any) -> Any:
            built = build(**{member: values.pop(member) for member in members})
            return command(**values, **{name: built})

        for add in reversed(members.values()):
            gathered = add(gathered)  # type: ignore[assignment]
        return gathered

    return decorate


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _encoding(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        b"text".decode(name, "ignore")
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding: try utf-8, utf-16, cp1252 or latin-1") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def _kinds(context: click.Context, parameter: click.Parameter, names: str | None) -> frozenset[str] | None:
    from normalizer.preferences import parse_kinds

    try:
        return None if names is None else parse_kinds(names)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _configure_logs(log_format: str, quiet: bool) -> None:
    from stream import logs

    logs.configure(log_format, quiet)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


MODEL_HELP = "A folder, or a redis:// or rediss:// URL."
model = option("--model", "location", metavar="MODEL", help=f"{MODEL_HELP} The bundled starter if left out.")
required_model = option("--model", "location", metavar="MODEL", required=True, help=MODEL_HELP)
as_json = option("--json", "as_json", is_flag=True, help="Answer in JSON.")
from_scratch = option("--from-scratch", is_flag=True, help="Begin a new model from nothing, not from the starter.")
exit_at_end = option("--exit-at-end", is_flag=True, help="Stop at the end that a topic has now.")
consumer_group = option("--group", metavar="NAME", help="The Kafka consumer group. By default, one for this job.")
partitions = option(
    "--partitions", type=click.IntRange(1, 10_000), default=4, help="For a topic that has to be created."
)
limit = option("--limit", "-n", type=click.IntRange(1), default=10, help="How many to list.")
by = option(
    "--by",
    type=click.Choice(["skipgram", "svd", "ppmi", "brown", "lsa"], case_sensitive=False),
    default="skipgram",
    help="The measure of likeness.",
)

logging = group(
    "_",
    _configure_logs,
    log_format=option("--log-format", type=click.Choice(["text", "json"]), default="text", help="Of standard error."),
    quiet=option("--quiet", "-q", is_flag=True, help="Show no progress."),
)

reading = group(
    "reading",
    ReadOptions,
    format=option(
        "--format",
        type=click.Choice(["auto", "text", "json", "csv", "norm"], case_sensitive=False),
        default="auto",
        help="Of the input.",
    ),
    text_field=option("--text-field", metavar="NAME", help="The column, or the dotted JSON path, that holds the text."),
    time_field=option("--time-field", metavar="NAME", help="The one that holds the time."),
    encoding=option("--encoding", default="utf-8", metavar="NAME", callback=_encoding, help="Of the input."),
    lang=option("--lang", metavar="CODES", help="Pass over posts tagged with other languages than these, as in en,es."),
)

# A model keeps these, so they need be given only once. Where one is left out, the model's own holds.
_kept = group(
    "settings",
    dict,
    window=option("--window", metavar="SIZE", help="Posts (500000) or a duration (7d). At first 2000000 posts."),
    clusters=option("--clusters", type=click.IntRange(2, 4000), help="Brown classes. At first 1000."),
    max_cells=option(
        "--max-cells", type=click.IntRange(1000, 500_000_000), help="The cap on pair counts held. At first 40000000."
    ),
    architecture=option("--architecture", type=click.Choice(["skipgram", "cbow"]), help="At first skipgram."),
    objective=option(
        "--objective",
        type=click.Choice(["negative-sampling", "hierarchical-softmax"]),
        help="At first negative-sampling.",
    ),
    lsa=option("--lsa/--no-lsa", default=None, help="Keep the words of the latest posts, for --by lsa. At first off."),
    ramp=option("--ramp/--flat", default=None, help="PPMI: count a context two places away as half. At first flat."),
    count_cap=option(
        "--count-cap", type=click.IntRange(0), help="PPMI: the most that a pair counts. At first 0, for no cap."
    ),
    ignore_commonest=option(
        "--ignore-commonest", type=click.IntRange(0), help="PPMI: this many function words are no context. At first 0."
    ),
    context_smoothing=option(
        "--context-smoothing",
        type=click.FloatRange(0.1, 1),
        help="PPMI: the power of a context's count. At first 0.75.",
    ),
    shift=option("--shift", type=click.FloatRange(1, 1000), help="PPMI: subtract log of this. At first 1."),
)

learning = group(
    "learning",
    dict,
    from_scratch=from_scratch,
    settings=_kept,
    keep_repeats=option("--keep-repeats", is_flag=True, help="Learn retweets and copies too."),
    threads=option(
        "--threads", type=click.IntRange(1, 64), default=min(4, _cores()), help="For skip-gram and the SVD."
    ),
    commit_every=option("--commit-every", type=SECONDS, default=5.0, metavar="SECONDS", help="Between commits."),
    refresh_every=option("--refresh-every", type=SECONDS, default=20.0, metavar="SECONDS", help="Between refreshes."),
    group=consumer_group,
)

normalizing = group(
    "normalizing",
    dict,
    threshold=option(
        "--threshold", type=click.FloatRange(0, 1), help="The confidence that an edit needs. By default 0.4."
    ),
    kinds=option(
        "--kinds",
        metavar="KINDS",
        callback=_kinds,
        help="Of edit, among spelling, acronym, masked and hashtag. By default spelling,acronym.",
    ),
    protect=option("--protect", type=FILE, help="Words that are never changed."),
    pin=option("--pin", type=FILE, help="Lines of a word, a tab, and what it always becomes."),
    never_write=option(
        "--never-write", type=FILE, help="Words that are never produced, in place of the built-in slurs."
    ),
)


def listening(port_flag: str, port_help: str) -> Decorator:
    return group(
        "listening",
        dict,
        host=option(
            "--host", default="127.0.0.1", metavar="ADDRESS", help="To listen on. Any but loopback needs --token."
        ),
        port=option(port_flag, "port", type=click.IntRange(0, 65535), metavar="PORT", help=port_help),
        token=option("--token", metavar="SECRET", help="Clients must send it as a bearer token."),
    )


serving = listening("--port", "By default 8740.")
monitored = listening(
    "--metrics-port", "For /metrics and /healthz. By default 8741, or any free port if that is taken."
)
