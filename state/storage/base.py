"""What a store must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

# By table name: each word with its value.
WordTables = Mapping[str, Iterable[tuple[str, bytes | str]]]


@dataclass(frozen=True)
class Swap:
    """One atomic change of a model."""

    expected: bytes | None  # The manifest that must still be there.
    manifest: bytes
    added: set[str]  # Staged blobs that become part of the model.
    removed: set[str]
    version: int
    words: Mapping[str, str]  # From `stage_words`: the tables that other clients see from now on.


class Store(ABC):
    location: str  # With no secret in it.
    shared: bool  # Whether several learners may write to it.

    @abstractmethod
    def read_manifest(self) -> bytes | None: ...

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Raises MissingBlob."""

    @abstractmethod
    def stage(self, name: str, blob: bytes) -> None:
        """Write a blob that a later swap may add. One that no swap adds is cleared away in time."""

    @abstractmethod
    def discard(self, names: Iterable[str]) -> None:
        """Remove staged blobs now."""

    @abstractmethod
    def swap(self, swap: Swap) -> bool:
        """False, with nothing changed, if the manifest is not the expected one."""

    def stage_words(self, tables: WordTables) -> dict[str, str]:
        """Lay out words for other clients to look up, where the store has such clients."""
        return {}

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold this while writing."""
        yield
