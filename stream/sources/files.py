"""Files and pipes. A file is known by its content, so it resumes under any name and is never counted twice."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from state.errors import TmrwError
from stream.formats import containers
from stream.formats.containers import Readable
from stream.formats.options import ReadOptions
from stream.formats.tables import Say
from stream.posts import NOTHING_READ, Batch
from stream.sources import fingerprints
from stream.sources.base import OneWay, Positions, Prefetcher, Source
from stream.sources.fingerprints import Fingerprint, Overlap

log = logging.getLogger(__name__)

_PREFIX = "file:"
_FINE_TRAILS = 50  # Files before these keep a coarse trail, so that the manifest stays small.


class FileSource(Source):
    can_be_mended = True

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name = "standard input" if name == "-" else name
        self._path, self._options = None if name == "-" else Path(name), options
        if self._path and (not self._path.exists() or self._path.is_dir()):
            raise TmrwError(
                f"{name} is a folder: name its files, as in {name}/*"
                if self._path.is_dir()
                else f"there is no file {name}"
            )
        self._one_way = None if self._path and self._path.is_file() else OneWay()
        self._prefetcher: Prefetcher | None = None
        if self._path and not self._one_way:
            with self._path.open("rb") as raw:
                containers.check(name, raw, options)

    def documents(self, say: Say = log.info) -> Iterator[Readable]:
        """One for most files. A workbook has one for each sheet, and an archive for each member."""
        # A second handle on standard input, so that a blocked read cannot hold up the interpreter's exit.
        with open(self._path or os.dup(0), "rb") as raw:
            yield from containers.documents(self.name, raw, self._options, say)

    def lines(self) -> Iterator[str]:
        """Of a source that was opened as plain text."""
        for document in self.documents():
            if document.kind != "text":
                raise TmrwError(f"{document.name} is a table, and not lines of text")
            yield from chain.from_iterable(document.records())

    def is_same_file(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.isfile(path) and os.path.samestat(os.stat(self._path or 0), os.stat(path))
        return False

    def seek(self, positions: Positions) -> None:
        if self._one_way:
            self._one_way.seek(positions)
            self._prefetcher = self._prefetcher or Prefetcher(lambda: self._batches(None))
        else:
            self.close()
            self._prefetcher = Prefetcher(lambda: self._batches(dict(positions)))

    def read(self) -> Batch | None:
        assert self._prefetcher
        batch = self._prefetcher.get()
        return self._one_way.mark(batch) if self._one_way else batch

    def close(self) -> None:
        if self._prefetcher:
            self._prefetcher.stopped.set()

    def _batches(self, positions: dict[str, str] | None) -> Iterator[Batch]:
        """`positions` is None for a pipe, which cannot be read twice."""
        is_empty = True
        copies = enumerate(self.documents(say=lambda _: None))  # Opened only if there is something to compare.
        for number, document in enumerate(self.documents()):
            groups = document.records()
            if (first := next(groups, None)) is None:
                continue
            if positions is None:
                batches: Iterator[Batch] = map(document.batch, chain([first], groups))
            else:
                family = f"{_PREFIX}{fingerprints.checksum_of(first[:1], 0):08x}:"
                relatives = {key: position for key, position in positions.items() if key.startswith(family)}
                overlap = Overlap()
                if relatives:
                    overlap = _overlap(next(copy for place, copy in copies if place == number), relatives)
                is_empty &= not overlap.count
                key = overlap.key or f"{family}{len(relatives)}"
                batches = _batches_after(document, chain([first], groups), overlap, key, positions)
            for batch in batches:
                is_empty = is_empty and not batch.texts and all(reason == "empty" for _, reason in batch.skips)
                yield batch
        if is_empty:
            log.warning(NOTHING_READ, self.name)


def _overlap(document: Readable, relatives: Positions) -> Overlap:
    is_json = document.kind in ("json", "jsonl")  # Half of a JSON value is never a post.
    return fingerprints.overlap(
        relatives, document.records(), gives_post=lambda part: not is_json and bool(document.batch([part]).texts)
    )


def _batches_after(
    document: Readable, groups: Iterator[list[Any]], overlap: Overlap, key: str, positions: dict[str, str]
) -> Iterator[Batch]:
    fingerprint, is_done = Fingerprint(), True
    for records in groups:
        fresh = records[max(0, overlap.count - fingerprint.count) :]
        fingerprint.extend(records)
        if fresh:
            if is_done:
                _announce(document.name, overlap)
            batch, is_done = document.batch(fresh), False
            batch.moves = _moved(positions, key, fingerprint)
            yield batch
    if is_done:
        whole = "is the opening of a file that was" if overlap.is_shortened else "was"
        log.warning("%s %s learned before, so it is not counted again", document.name, whole)
        # A shortened file gets its own position, to show what is new if it grows. One of format 1 gets a trail.
        if positions.get(key) != str(fingerprint):
            yield Batch(moves=_moved(positions, key, fingerprint))


def _moved(positions: dict[str, str], key: str, fingerprint: Fingerprint) -> dict[str, tuple[str | None, str]]:
    after = {key: str(fingerprint)}
    if key not in positions:
        for old in [other for other in positions if other.startswith(_PREFIX)][-2 * _FINE_TRAILS : -_FINE_TRAILS]:
            if (parsed := Fingerprint.parse(positions[old])).trail and parsed.precision == fingerprints.FINE:
                after[old] = str(replace(parsed, precision=fingerprints.COARSE))
    moves = {name: (positions.get(name), position) for name, position in after.items()}
    positions |= after
    return moves


def _announce(name: str, overlap: Overlap) -> None:
    if overlap.differs_by:
        log.warning(
            "%s opens like a file that was learned before, but differs by record %s: learning it from record %s on",
            *(name, f"{overlap.differs_by:,}", f"{overlap.count + 1:,}"),
        )
    elif overlap.count:
        log.info("%s: going on after the %s records that were learned before", name, f"{overlap.count:,}")
