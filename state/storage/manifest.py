"""The manifest: the one small, mutable document of a model. It names immutable blobs, which hold the rest."""

import time
from collections import Counter

import msgspec
import numpy as np
from msgspec import Struct, field

from state.errors import CorruptData, TmrwError
from state.settings import Settings

FORMAT = 3
KEPT_VERSIONS = 3
STARTER_ID = "starter"
SILENT_SECONDS = 30.0  # A learner with no heartbeat for this long is taken to be gone.


class Slice(Struct):
    """Counts of some posts in one bucket of the window."""

    start: int
    posts: int
    words: int
    cells: int
    blob: str


class Version(Struct):
    """A published snapshot."""

    number: int
    published: float
    posts: int
    commits: int  # It reflects this many commits.
    settings: Settings
    vocabulary: int
    parts: dict[str, str]
    seconds: dict[str, float] = field(default_factory=dict)  # What each stage of its refresh took.
    restored_under: Settings | None = None  # The model's settings when a rollback published it again.
    is_withdrawn: bool = False  # A rollback went back past it, so the next one passes over it.


class EpochEntry(Struct):
    """The commonest words' vectors as they once were."""

    time: float
    posts: int
    blob: str


class Lease(Struct):
    holder: str
    expires: float


class Heartbeat(Struct):
    """What a learner last said of itself."""

    time: float
    posts_per_second: float
    lag: int


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    id: str
    copy_id: str = ""  # Tells a copy from its original.
    language: str | None = None  # The one that its owner named. Otherwise its labels or its words tell.
    settings: Settings = field(default_factory=Settings)
    posts: int = 0
    tokens: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    positions: dict[str, str] = field(default_factory=dict)  # How far each partition and file has been counted.
    delay: float = 0.0  # Seconds by which the stream runs behind the wall clock.
    commits: int = 0
    slices: list[Slice] = field(default_factory=list)
    prior: str | None = None  # The starter's counts. They never expire.
    checkpoint: str | None = None  # All skip-gram rows, as of the commit before the first in `log`.
    log: list[str] = field(default_factory=list)  # The rows that each later commit changed.
    versions: list[Version] = field(default_factory=list)  # The last is served.
    last_number: int = 0
    history: list[EpochEntry] = field(default_factory=list)
    bags: list[str] = field(default_factory=list)  # For LSA: the words of the latest posts.
    decisions: str | None = None  # The log of what people have decided. No version holds any of it.
    forgotten: str | None = None  # The keys of the words that no commit may hold.
    lease: Lease | None = None  # To refresh.
    turn: Lease | None = None  # To merge the others' vectors and commit.
    learners: dict[str, Heartbeat] = field(default_factory=dict)

    @property
    def current(self) -> Version | None:
        return self.versions[-1] if self.versions else None

    @property
    def identity(self) -> str:
        """What learners of this very model share, and those of its copies do not."""
        return f"{self.id}-{self.copy_id}" if self.copy_id else self.id

    @property
    def is_starter(self) -> bool:
        """Whether this is a bundled model as it was shipped: one version, with no window behind it."""
        return self.id == STARTER_ID and not self.commits

    @property
    def is_fresh(self) -> bool:
        """Whether the served version reflects everything."""
        if (current := self.current) is None:
            return False
        return current.commits == self.commits and (current.restored_under or current.settings) == self.settings

    @property
    def checkpoint_commits(self) -> int:
        return self.commits - len(self.log)

    @property
    def backlog(self) -> int:
        """Blobs that wait for the refresher to join them."""
        return max(len(self.slices) - len(self.posts_by_start()), len(self.bags))

    def blobs(self) -> set[str]:
        parts = (blob for version in self.versions for blob in version.parts.values())
        names = {self.prior, self.checkpoint, self.decisions, self.forgotten, *self.log, *self.bags, *parts}
        names |= {part.blob for part in self.slices} | {entry.blob for entry in self.history}
        return {name for name in names if name}

    def live_learners(self) -> dict[str, Heartbeat]:
        return {name: beat for name, beat in self.learners.items() if beat.time > time.time() - SILENT_SECONDS}

    def posts_by_start(self) -> Counter[int]:
        posts: Counter[int] = Counter()
        for part in self.slices:
            posts[part.start] += part.posts
        return posts

    def present_bucket(self) -> int:
        window = self.settings.window
        return int(window.bucket_starts(np.array(self.posts if window.unit == "posts" else time.time() - self.delay)))

    def horizon(self) -> float:
        return self.settings.window.horizon(self.posts_by_start())

    def expire(self) -> None:
        horizon = self.horizon()
        self.slices = [part for part in self.slices if part.start > horizon]

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def decode(cls, document: bytes) -> Manifest:
        try:
            written = msgspec.json.decode(document, type=_Header).format
            if written > FORMAT:
                raise TmrwError(f"the model has format {written}, and this release reads up to {FORMAT}: upgrade tmrw")
            # Every later field has a default, and whatever is written back is in today's format.
            return msgspec.structs.replace(msgspec.json.decode(document, type=cls), format=FORMAT)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise CorruptData(f"the model's manifest is damaged ({error}): restore it from a backup") from error


class _Header(Struct):
    format: int
