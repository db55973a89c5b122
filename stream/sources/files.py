"""Files and pipes. A file is known by its content, so it resumes under any name and is never counted twice."""

import codecs
import logging
import lzma
import os
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import xopen

from state.errors import TmrwError
from stream.formats.documents import Document
from stream.formats.options import ReadOptions
from stream.posts import Batch
from stream.sources.base import OneWay, Positions, Prefetcher, Source

log = logging.getLogger(__name__)

_CHUNK = 1 << 18
_FINISHED = ":end"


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

    def open(self) -> Document:
        return Document(self.name, self._chunks(), self._options)

    def seek(self, positions: Positions) -> None:
        if self._one_way:
            self._one_way.seek(positions)
            self._prefetcher = self._prefetcher or Prefetcher(self._batches)
        else:
            self.close()
            self._prefetcher = Prefetcher(lambda: self._batches_after(positions))

    def read(self) -> Batch | None:
        assert self._prefetcher
        batch = self._prefetcher.get()
        return self._one_way.mark(batch) if self._one_way else batch

    def close(self) -> None:
        if self._prefetcher:
            self._prefetcher.stopped.set()

    def _chunks(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self._options.encoding)("surrogateescape")
        try:
            # A second handle on standard input, so that a blocked read cannot hold up the interpreter's exit.
            with open(self._path or os.dup(0), "rb") as raw:
                stream: Any = xopen.xopen(raw, "rb", threads=0)
                while chunk := stream.read1(_CHUNK):
                    yield decoder.decode(chunk)
            if rest := decoder.decode(b"", final=True):
                yield rest
        except UnicodeError:
            raise TmrwError(f"{self.name} is not {self._options.encoding} text: give the right --encoding") from None
        except (OSError, EOFError, zlib.error, lzma.LZMAError, xopen.zstd.ZstdError) as error:
            raise TmrwError(
                f"cannot read {self.name} to its end: {getattr(error, 'strerror', None) or error}"
            ) from None

    def _batches(self) -> Iterator[Batch]:
        document = self.open()
        return map(document.batch, document.records())

    def _batches_after(self, positions: Positions) -> Iterator[Batch]:
        """A position is a count of records with their checksum, kept under a key made from the first record."""
        document = self.open()
        groups = document.records()
        first = next(groups, None)
        if first is None:
            return
        family = f"file:{_checksum(first[:1], 0):08x}:"
        relatives = {key: position for key, position in positions.items() if key.startswith(family)}
        match = self._longest_match(relatives)
        count, checksum = _parse(relatives[match]) if match else (0, 0)
        # A finished file keeps its position for good. One that has grown since gets a new one.
        is_resumed = match is not None and not relatives[match].endswith(_FINISHED)
        key, position = (match, relatives[match]) if match and is_resumed else (f"{family}{len(relatives)}", None)
        to_skip, is_done = count, True
        for records in chain([first], groups):
            records, to_skip = records[to_skip:], max(0, to_skip - len(records))
            if not records:
                continue
            if is_done and count:
                log.info("%s: going on after the %s records that were learned before", self.name, f"{count:,}")
            elif is_done and relatives:
                log.warning("%s opens like a file that was learned before, but differs: learning all of it", self.name)
            batch, is_done = document.batch(records), False
            count, checksum = count + len(records), _checksum(records, checksum)
            batch.moves[key], position = (position, f"{count}:{checksum}"), f"{count}:{checksum}"
            yield batch
        if position:
            yield Batch(moves={key: (position, position + _FINISHED)})
        if is_done:
            log.warning("%s was learned before, so it is not counted again", self.name)

    def _longest_match(self, relatives: Positions) -> str | None:
        marks = sorted((*_parse(position), key) for key, position in relatives.items())
        match, count, checksum = None, 0, 0
        for records in self.open().records() if marks else ():
            while marks and marks[0][0] <= count + len(records):
                end, expected, key = marks.pop(0)
                if expected == _checksum(records[: end - count], checksum):
                    match = key
            if not marks:
                break
            count, checksum = count + len(records), _checksum(records, checksum)
        return match


def _parse(position: str) -> tuple[int, int]:
    count, checksum = position.removesuffix(_FINISHED).split(":")
    return int(count), int(checksum)


def _checksum(records: list[Any], start: int) -> int:
    lines = records if isinstance(records[0], str) else ["\t".join(row) for row in records]
    return zlib.crc32("\n".join([*lines, ""]).replace("\r", "").encode("utf-8", "surrogatepass"), start)
