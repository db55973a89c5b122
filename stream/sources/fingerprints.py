"""Knows a file by its content, so that it resumes under any name, and after it has grown or been cut short.

A position is "COUNT:CHECKSUM:PRECISION:TRAIL". The checksum covers the first COUNT records. The trail has two bytes
of the checksum as it stood at earlier counts, called marks, which show how far another file agrees with this one.
Positions of format 1 have no trail, and may end in ":end".
"""

import base64
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stream.posts import MAX_POST_CHARACTERS

FINE, COARSE = 6, 2  # A mark has this many significant bits: marks are up to 3% apart, or up to 50%.
_LAST_MARKS = 16  # The latest records are all marked, since that is where a file changes most often.
_COINCIDENCE = 4  # Unrelated files may share fewer first records than this.


@dataclass
class Fingerprint:
    count: int = 0
    checksum: int = 0
    precision: int = FINE
    trail: dict[int, int] = field(default_factory=dict)

    @classmethod
    def parse(cls, position: str) -> Fingerprint:
        count, checksum, *rest = position.removesuffix(":end").split(":")
        parsed = cls(int(count), int(checksum))
        if rest:
            parsed.precision, packed = int(rest[0]), base64.b85decode(rest[1])
            parsed.trail = {mark: int.from_bytes(packed[2 * n : 2 * n + 2]) for n, mark in enumerate(parsed._marks())}
        return parsed

    def __str__(self) -> str:
        packed = b"".join(self.trail[mark].to_bytes(2) for mark in self._marks())
        return f"{self.count}:{self.checksum}:{self.precision}:{base64.b85encode(packed).decode()}"

    def extend(self, records: list[Any]) -> None:
        start, self.count = self.count, self.count + len(records)
        marks, done = self._marks(), start
        for mark in (mark for mark in marks if mark > start):
            self.checksum, done = checksum_of(records[done - start : mark - start], self.checksum), mark
            self.trail[mark] = self.checksum & 0xFFFF
        self.trail = {mark: self.trail[mark] for mark in marks}

    def _marks(self) -> list[int]:
        marks, mark = [], 1
        while mark <= self.count - _LAST_MARKS:
            marks.append(mark)
            mark += 1 << max(0, mark.bit_length() - self.precision)
        return [*marks, *range(max(0, self.count - _LAST_MARKS) + 1, self.count + 1)]


@dataclass
class Overlap:
    """How much of a file was learned before."""

    count: int = 0  # Records.
    key: str | None = None  # The position that the file goes on from, if there is one.
    is_shortened: bool = False
    differs_by: int | None = None  # It parts from a learned file at this record, at the latest.


def overlap(positions: Mapping[str, str], groups: Iterable[list[Any]], gives_post: Callable[[Any], bool]) -> Overlap:
    """Compares a file's records with the positions of files that opened with the same record."""
    learned = {key: Fingerprint.parse(position) for key, position in positions.items()}
    stops = sorted({mark for other in learned.values() for mark in (*other.trail, other.count)}, reverse=True)
    agreed, found = dict.fromkeys(learned, 0), [Overlap()]
    count = checksum = 0
    for records in groups:
        start, end = count, count + len(records)
        while learned and stops[-1] <= end:
            stop = stops.pop()
            before, last = checksum_of(records[count - start : stop - start - 1], checksum), records[stop - start - 1]
            count, checksum = stop, checksum_of([last], before)
            for key, other in list(learned.items()):
                if stop == other.count and other.checksum == checksum:
                    found.append(Overlap(stop, key))
                elif stop == other.count and (part := _earlier_part(last, before, other.checksum)) is not None:
                    # A record that was half written is read now, unless that half was learned as a post.
                    found.append(Overlap(stop if gives_post(part) else stop - 1, key))
                elif stop < other.count and other.trail.get(stop, checksum & 0xFFFF) == checksum & 0xFFFF:
                    agreed[key] = stop if stop in other.trail else agreed[key]
                    continue
                else:
                    found.append(Overlap(agreed[key] if agreed[key] >= _COINCIDENCE else 0, differs_by=stop))
                del learned[key]
        if not learned:
            break
        count, checksum = end, checksum_of(records[count - start :], checksum)
    best = max(found, key=lambda match: (match.count, match.key is not None, match.differs_by or 0))
    # The file ended first, and agreed at every mark. Past an exact position with no mark after it, its records are new.
    if any(agreed[key] > best.count or (agreed[key] and best.key is None) for key in learned):
        return Overlap(count, is_shortened=True)
    return best


def checksum_of(records: list[Any], start: int) -> int:
    lines = records if records and isinstance(records[0], str) else map(_as_line, records)
    return zlib.crc32(_encoded("\n".join([*lines, ""])), start)


def _earlier_part(record: Any, before: int, checksum: int) -> Any:
    """The opening of this record that gives the checksum, if one does."""
    line = _encoded(_as_line(record)[:MAX_POST_CHARACTERS])
    for length in range(1, len(line) + 1):
        before = zlib.crc32(line[length - 1 : length], before)
        # Format 1 kept a line end inside a quote that was still open.
        if checksum in (zlib.crc32(b"\n", before), zlib.crc32(b"\n\n", before)):
            part = line[:length].decode("utf-8", "surrogateescape")
            return part if isinstance(record, str) else part.split("\t")
    return None


def _as_line(record: Any) -> str:
    return record if isinstance(record, str) else "\t".join(record)


def _encoded(text: str) -> bytes:
    return text.replace("\r", "").encode("utf-8", "surrogatepass")
