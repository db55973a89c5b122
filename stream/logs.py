"""Progress and logs, on standard error. They never hold a post or a secret."""

import json
import logging
import sys
import time
from typing import Any

_PROGRESS_SECONDS = 3.0


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": round(record.created, 3),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def configure(log_format: str, is_quiet: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines() if log_format == "json" else logging.Formatter("tmrw: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("state", "normalizer", "stream"):
        logging.getLogger(package).setLevel(logging.WARNING if is_quiet else logging.INFO)
    # These clients log every retry, some with payloads. Their failures reach the user as errors.
    for client in ("kafka", "websockets"):
        logging.getLogger(client).setLevel(logging.CRITICAL + 1)
    _announce_compiling()


def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        due: float | None = None
        functions = 0

        def on_start(self, _: Any) -> None:
            self.due = self.due or time.monotonic() + _PROGRESS_SECONDS

        def on_end(self, _: Any) -> None:
            self.functions += 1
            if self.due and time.monotonic() > self.due:
                self.due = time.monotonic() + _PROGRESS_SECONDS
                logging.getLogger(__name__).info(
                    "compiling kernels for this machine, %d so far. Only the first run waits for this", self.functions
                )

    event.register("numba:compile", Announcer())
