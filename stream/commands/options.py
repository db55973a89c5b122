"""Turns declared settings into flags, and declares the few flags that are only a command's arguments.

`--some-name` can also be given as TMRW_SOME_NAME. To add a setting, add a field to its class: see state/settings.py.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import click

from state.settings import Changes, Setting, Settings
from stream.formats.options import ReadOptions
from stream.settings import LearnOptions, Monitoring, NormalizeOptions, Serving

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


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


def declared(settings: type) -> dict[str, Decorator]:
    """An option for each field of this class, by the field's name."""
    return _options_of(settings(), is_kept=False)


def _options_of(defaults: object, is_kept: bool) -> dict[str, Decorator]:
    options = {}
    for name, hint in get_type_hints(type(defaults), include_extras=True).items():
        if get_origin(hint) is Annotated:
            kind, setting = get_args(hint)
            options[name] = _option_of(name, kind, setting, getattr(defaults, name), is_kept)
        elif hint is Changes:
            options[name] = group(name, _changes, **_options_of(Settings(), is_kept=True))
        elif hasattr(hint, "__struct_fields__"):
            options |= _options_of(getattr(defaults, name), is_kept)
    return options


def _changes(**values: object) -> Changes:
    return Changes({name: value for name, value in values.items() if value is not None})


def _option_of(name: str, kind: Any, setting: Setting, default: object, is_kept: bool) -> Decorator:
    """A setting that a model keeps has no default here, since the model's own value holds where none is given."""
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    if setting.parse and default is not None:
        default = ",".join(sorted(default)) if isinstance(default, frozenset) else str(default)
    at_first = {"True": "on", "False": "off", "None": "none"}.get(str(default), default)
    return option(
        setting.flag or "--" + name.replace("_", "-"),
        name,
        default=None if is_kept else default,
        help=f"{setting.help} At first {at_first}." if is_kept else setting.help,
        metavar=setting.metavar,
        **({"is_flag": True} if kind is bool else {"type": _type_of(kind, setting)}),
    )


def _type_of(kind: Any, setting: Setting) -> Any:
    if setting.parse:
        return setting.parse
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind), case_sensitive=False)
    if kind in (int, float):
        numbers: Any = click.IntRange if kind is int else click.FloatRange
        return numbers(setting.minimum, setting.maximum)
    return FILE if kind is Path else kind


def _configure_logs(log_format: str, quiet: bool) -> None:
    from stream import logs

    logs.configure(log_format, quiet)


MODEL_HELP = "A folder, or a redis:// or rediss:// URL."
model = option("--model", "location", metavar="MODEL", help=f"{MODEL_HELP} The bundled starter if left out.")
required_model = option("--model", "location", metavar="MODEL", required=True, help=MODEL_HELP)
as_json = option("--json", "as_json", is_flag=True, help="Answer in JSON.")
from_scratch = declared(LearnOptions)["from_scratch"]
language = declared(LearnOptions)["language"]
exit_at_end = option("--exit-at-end", is_flag=True, help="Stop at the end that a topic has now.")
consumer_group = declared(LearnOptions)["group"]
partitions = option(
    "--partitions", type=click.IntRange(1, 10_000), default=4, help="For a topic that has to be created."
)
limit = option("--limit", "-n", type=click.IntRange(1), default=10, help="How many to list.")
by = option(
    "--by",
    type=click.Choice(["skipgram", "svd", "ppmi", "brown", "lsa", "lda"], case_sensitive=False),
    default="skipgram",
    help="The measure of likeness.",
)

logging = group(
    "_",
    _configure_logs,
    log_format=option("--log-format", type=click.Choice(["text", "json"]), default="text", help="Of standard error."),
    quiet=option("--quiet", "-q", is_flag=True, help="Show no progress."),
)

reading = group("reading", ReadOptions, **declared(ReadOptions))
learning = group("learning", LearnOptions, **declared(LearnOptions))
normalizing = group("normalizing", NormalizeOptions, **declared(NormalizeOptions))
serving = group("listening", Serving, **declared(Serving))
monitored = group("listening", Monitoring, **declared(Monitoring))
