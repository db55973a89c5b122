"""What commands share as they run: stopping on a signal, monitoring, and writing results."""

import logging
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from state.errors import TmrwError
from stream.settings import Monitoring, NormalizeOptions

if TYPE_CHECKING:
    from state.model import Model
    from stream.follower import Builder

log = logging.getLogger(__name__)

_STALL_SECONDS = 60


def open_model(location: str | None, language: str | None = None) -> Model:
    from normalizer.bundled import model_at

    return model_at(location, language)


def normalizer_builder(normalizing: NormalizeOptions, alternatives: int = 0) -> Builder:
    from stream.follower import Builder

    return Builder(normalizing, alternatives)


def stop_on_signal() -> threading.Event:
    """The first SIGTERM or Ctrl-C sets the event. A second ends the process at once."""
    stop = threading.Event()

    def handle(number: int, _: object) -> None:
        if stop.is_set():
            os._exit(128 + number)
        # The handler may have interrupted a wait on this very event, which holds its lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
    return stop


@contextmanager
def monitoring(listening: Monitoring, is_long_running: bool, progressed_at: Callable[[], float]) -> Iterator[None]:
    """Serve /metrics and /healthz, where health means recent progress."""
    if not is_long_running and listening.port is None:
        yield
        return
    from stream.server.listening import address_of, application, bind, serving

    def health() -> str | None:
        idle = time.monotonic() - progressed_at()
        return f"no progress for {idle:.0f} s" if idle > _STALL_SECONDS else None

    listener = bind(listening.host, listening.port, listening.USUAL_PORT, listening.token)
    log.info("metrics at %s/metrics", address_of(listener))
    with serving(application([], health, listening.token), listener):
        yield


def write(chunks: Iterable[bytes], target: str | None = None) -> None:
    """To standard output as the chunks come, or to a file that appears only when it is whole."""
    if target in (None, "-"):
        for chunk in chunks:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        return
    import xopen

    path = Path(str(target))
    is_device = path.exists() and not path.is_file()
    try:
        with nullcontext(path) if is_device else _draft_of(path) as draft, xopen.xopen(draft, "wb", threads=0) as file:
            for chunk in chunks:
                file.write(chunk)
    except OSError as error:
        raise TmrwError(f"cannot write {target}: {error.strerror}") from None
    except _Stopped:
        raise TmrwError(f"stopped before the end, so {target} was not written") from None


class _Stopped(BaseException):
    """No library's `except Exception` may swallow it."""


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A file that takes the target's place if all goes well. SIGTERM or SIGHUP leaves the target as it was."""

    def abandon(*_: object) -> None:
        raise _Stopped

    path = target.resolve()
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    numbers = [signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else [])]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # nohup ignores SIGHUP.
    try:
        for number in numbers:
            signal.signal(number, abandon)
        draft.touch(path.stat().st_mode | stat.S_IRUSR | stat.S_IWUSR if path.exists() else 0o666)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        draft.unlink(missing_ok=True)


def print_lines(lines: Iterable[str]) -> None:
    write(["".join(f"{line}\n" for line in lines).encode("utf-8", "surrogateescape")])


def print_json(value: object) -> None:
    import msgspec

    write([msgspec.json.encode(value) + b"\n"])


def print_scored(scored: list[tuple[str, float]], as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, "similarity": round(score, 4)} for word, score in scored])
    else:
        print_lines(f"{word}\t{score:.3f}" for word, score in scored)
