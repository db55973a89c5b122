"""Running tmrw as its users do, and reading a corpus as it does."""

import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.report import timed
from stream.formats.options import ReadOptions
from stream.sources import open_sources


class Cost(NamedTuple):
    seconds: float  # From start to exit.
    gigabytes: float  # The peak of memory.


def read_corpus(names: Sequence[str]) -> list[str]:
    """Each post on one line."""
    batches = (batch for source in open_sources(names, ReadOptions()) for batch in source.batches(threading.Event()))
    return [" ".join(text.splitlines()) for batch in batches for text in batch.texts]


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "stream", *map(str, arguments), "--quiet"]


def run(*arguments: object) -> Cost:
    return cost_of(command(*arguments))


def cost_of(program: list[str]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as peak:
        timing = ["/usr/bin/time", "-f", "%M", "-o", peak.name]
        seconds, _ = timed(lambda: subprocess.run(timing + program, check=True, stdout=subprocess.DEVNULL))
        return Cost(seconds, int(peak.read()) * 1024 / 1e9)


def peak_gigabytes(process: int) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[0]) * 1024 / 1e9
