"""The settings of a running process. state/settings.py says how they are declared."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, ClassVar

from normalizer.preferences import DEFAULT_KINDS, parse_kinds
from normalizer.results import KINDS
from state.settings import MAX_THREADS, Changes, Setting

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class LearnOptions:
    USUAL_AUTHOR_CAP: ClassVar[int] = 10

    from_scratch: Annotated[bool, Setting("Begin a new model from nothing, not from the starter.")] = False
    language: Annotated[
        str | None,
        Setting(
            "Of a new model, or of the bundled one to use: en, da, de, es, hr, id, it, nl, sl, sr or tr. "
            "By default en. --lang filters posts.",
            metavar="CODE",
        ),
    ] = None
    settings: Changes = field(default_factory=Changes)
    force: Annotated[bool, Setting("Apply settings that discard some of what the model holds.")] = False
    keep_repeats: Annotated[bool, Setting("Learn retweets and copies too.")] = False
    author_cap: Annotated[
        int | None,
        Setting(
            "How often one author may use a word, beyond the crowd's rate, or 0 for no cap. "
            f"By default {USUAL_AUTHOR_CAP}, or none with --keep-repeats.",
            0,
            10_000,
        ),
    ] = None
    threads: Annotated[int, Setting("For skip-gram and the SVD.", 1, MAX_THREADS)] = min(4, _CORES)
    commit_every: Annotated[float, Setting("Between commits.", 0.01, 1e7, "SECONDS")] = 5.0
    refresh_every: Annotated[float, Setting("Between refreshes.", 0.01, 1e7, "SECONDS")] = 20.0
    group: Annotated[str | None, Setting("The Kafka consumer group. By default, one for this job.", metavar="NAME")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class NormalizeOptions:
    threshold: Annotated[
        float | None, Setting("The confidence that an edit needs. By default the model's own.", 0, 1)
    ] = None
    kinds: Annotated[
        frozenset[str], Setting(f"Of edit, among {', '.join(KINDS)}.", metavar="KINDS", parse=parse_kinds)
    ] = DEFAULT_KINDS
    protect: Annotated[Path | None, Setting("Words that are never changed.")] = None
    pin: Annotated[Path | None, Setting("Lines of a word, a tab, and what it always becomes.")] = None
    never_write: Annotated[Path | None, Setting("Words that are never produced, in place of the built-in slurs.")] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class Listening:
    """Where the HTTP API listens."""

    USUAL_PORT: ClassVar[int] = 8740

    host: Annotated[str, Setting("To listen on. Any but loopback needs --token.", metavar="ADDRESS")] = "127.0.0.1"
    port: Annotated[int | None, Setting(f"By default {USUAL_PORT}.", 0, 65535, "PORT")] = None
    token: Annotated[str | None, Setting("Clients must send it as a bearer token.", metavar="SECRET")] = None


@dataclass(frozen=True, kw_only=True)
class Serving(Listening):
    write_token: Annotated[
        str | None,
        Setting("A second token, for making decisions. With none, only this machine can make them.", metavar="SECRET"),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Monitoring(Listening):
    """Where a job with no API serves /metrics and /healthz."""

    USUAL_PORT: ClassVar[int] = 8741

    port: Annotated[
        int | None,
        Setting(
            f"For /metrics and /healthz. By default {USUAL_PORT}, or any free port if that is taken.",
            0,
            65535,
            "PORT",
            flag="--metrics-port",
        ),
    ] = None
