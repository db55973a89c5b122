"""What a source must do."""

import queue
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping

from stream.posts import Batch

Positions = Mapping[str, str]
WAIT = 0.25  # Seconds that a read waits for posts.


class Source(ABC):
    name: str  # With no secret in it.
    is_endless = False
    can_be_mended = False  # Whether the user could correct a record and start again. If not, none may stop the job.
    group: str | None = None  # Readers in one group share the work, where the source can divide it.
    job = "read"  # What they all do. A group that does another job is refused.
    is_alone = False  # Whether it must read everything itself, and only reports its progress to the group.

    @abstractmethod
    def seek(self, positions: Positions) -> None:
        """Go on from the positions that were last saved. Called before the first read."""

    @abstractmethod
    def read(self) -> Batch | None:
        """Returns promptly, with an empty batch if need be, and with None at the end."""

    def saved(self, positions: Positions) -> None:  # noqa: B027
        """Everything read so far is safe."""

    def batches(self, stop: threading.Event) -> Iterator[Batch]:
        """For a reader that has no store: positions are kept in memory."""
        positions: dict[str, str] = {}
        self.seek(positions)
        while not stop.is_set() and (batch := self.read()):
            yield batch
            positions |= {key: after for key, (_, after) in batch.moves.items()}
            if batch.wants_save:
                self.saved(positions)
            if batch.wants_seek:
                self.seek(positions)

    def lag(self) -> int:
        """Records that wait to be read, where that is known."""
        return 0

    def close(self) -> None:  # noqa: B027
        """Release connections."""


class Prefetcher:
    """Makes batches in a thread, a little ahead of their reader, who then never blocks for long."""

    def __init__(self, batches: Callable[[], Iterator[Batch]], depth: int = 2) -> None:
        self._queue: queue.Queue[Batch | BaseException | None] = queue.Queue(depth)
        self.stopped = threading.Event()
        threading.Thread(target=self._run, args=(batches,), daemon=True).start()

    def get(self) -> Batch | None:
        try:
            item = self._queue.get(timeout=WAIT)
        except queue.Empty:
            return Batch()
        if isinstance(item, BaseException):
            raise item
        return item

    def _run(self, batches: Callable[[], Iterator[Batch]]) -> None:
        try:
            if all(self._put(batch) for batch in batches()):
                self._put(None)
        except BaseException as error:
            self._put(error)

    def _put(self, item: Batch | BaseException | None) -> bool:
        while not self.stopped.is_set():
            try:
                self._queue.put(item, timeout=WAIT)
            except queue.Full:
                continue
            return True
        return False


class OneWay:
    """Positions for a source that cannot go back. They still let a commit be retried without counting twice."""

    PREFIX = "pipe:"

    def __init__(self) -> None:
        self.key, self._batches = self.PREFIX + secrets.token_hex(8), 0
        self._position: str | None = None

    def seek(self, positions: Positions) -> None:
        self._position = positions.get(self.key)

    def mark(self, batch: Batch | None) -> Batch | None:
        if batch and batch.records:
            self._batches += 1
            batch.moves[self.key] = (self._position, str(self._batches))
            self._position = str(self._batches)
        return batch
