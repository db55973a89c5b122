"""One run of `tmrw normalize` to standard output or to a file."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from normalizer import Normalizer, Result
from state.errors import TmrwError
from stream.formats.containers import Readable
from stream.formats.options import ReadOptions
from stream.outputs import lines, targets
from stream.outputs.fields import results_by_record
from stream.outputs.rows import record_rows
from stream.posts import MAX_RECORD_CHARACTERS, NOTHING_READ, Batch, describe_skips, is_undecoded
from stream.sources import Source
from stream.sources.files import FileSource

log = logging.getLogger(__name__)

_REPORT_SECONDS = 5


class Job:
    def __init__(
        self, source: Source, reading: ReadOptions, target: str | None, as_json: bool, current: Callable[[], Normalizer]
    ) -> None:
        if source.is_endless and target not in (None, "-"):
            raise TmrwError(
                f"{source.name} never ends, so {target} would never be whole: redirect standard output instead"
            )
        self._source, self._reading, self._target = source, reading, target
        self._as_json, self._current = as_json, current
        self._suffix = targets.format_of(target, as_json) if target else None
        self._skipped, self._posts, self._records = Counter[str](), 0, 0
        self._latest = Batch()
        self.progressed_at = self._started = self._reported = time.monotonic()

    def output(self, stop: threading.Event) -> Iterator[bytes]:
        try:
            yield from self._of_file(self._source) if isinstance(self._source, FileSource) else self._of_stream(stop)
        except UnicodeEncodeError:
            raise self._not_utf_8() from None
        del self._skipped["header"]
        is_read_here = isinstance(self._source, FileSource) and self._reading.format != "norm"
        if is_read_here and not self._posts and self._skipped.keys() <= {"empty"}:
            log.warning(NOTHING_READ, self._source.name)
        del self._skipped["empty"]
        if self._skipped:
            log.warning("some records were not normalized%s", describe_skips(self._skipped))

    def _of_stream(self, stop: threading.Event) -> Iterator[bytes]:
        batches = self._source.batches(stop)
        if self._suffix and not self._as_json:
            rows = (record_rows(batch, self._normalize, self._reading) for batch in batches)
            yield from targets.from_rows([("posts", rows)], self._suffix)
            return
        for batch in map(self._noted, batches):
            # A topic's records keep their places. A WebSocket's events are mostly no posts at all.
            yield lines.record_lines(self._current(), batch, self._as_json, keeps_place=bool(batch.envelopes))

    def _of_file(self, source: FileSource) -> Iterator[bytes]:
        if self._reading.format == "norm":
            self._protect(source)
            return lines.norm_lines(self._current(), source.lines())
        documents = source.documents()
        first = next(documents)
        everything = chain([first], documents)
        if not self._target or self._as_json or (first.kind == "text" and not self._suffix):
            self._protect(source)
            return self._lines(everything)
        same = targets.in_same_format(first, self._suffix, self._normalize)
        if same is None or first.name != source.name:
            self._protect(source)
        if same is not None:
            # Asking for another document keeps the file open until then, and closes it.
            return chain(same, self._lines(documents))
        suffix = self._suffix or (".jsonl" if first.kind in ("json", "jsonl") else ".csv")
        return targets.converted(everything, suffix, self._normalize)

    def _lines(self, documents: Iterator[Readable]) -> Iterator[bytes]:
        for document in documents:
            for batch in map(self._noted, map(document.batch, document.records())):
                if document.kind == "text":
                    yield lines.plain_lines(self._current(), batch, self._as_json)
                else:
                    yield lines.record_lines(self._current(), batch, self._as_json, keeps_place=True)

    def _protect(self, source: FileSource) -> None:
        """Called unless the output holds all that the input does."""
        if self._target not in (None, "-") and source.is_same_file(str(self._target)):
            raise TmrwError(
                f"{self._target} is the input, and the output would not keep all of it: give --to another file"
            )

    def _normalize(self, batch: Batch) -> list[list[Result]]:
        return results_by_record(self._current(), self._noted(batch))

    def _noted(self, batch: Batch) -> Batch:
        self._skipped.update(batch.skipped())
        if any(len(batch.records[origin] or "") > MAX_RECORD_CHARACTERS for origin, _ in batch.skips):
            raise TmrwError(
                f"{self._source.name} has a line of over {MAX_RECORD_CHARACTERS:,} characters: put each post on its own"
            )
        self._latest, self._records = batch, self._records + len(self._latest.records)
        self._posts, self.progressed_at = self._posts + len(batch.texts), time.monotonic()
        if self._target and self.progressed_at > self._reported + _REPORT_SECONDS:
            rate = self._posts / (self.progressed_at - self._started)
            log.info("%s posts normalized (%s a second)", f"{self._posts:,}", f"{rate:,.0f}")
            self._reported = self.progressed_at
        return batch

    def _not_utf_8(self) -> TmrwError:
        numbered = enumerate(self._latest.records, self._records + 1)
        place = next(
            (f"record {number:,}" for number, record in numbered if is_undecoded("".join(record))), "the header"
        )
        return TmrwError(
            f"{place} of {self._source.name} is not {self._reading.encoding} text: "
            "give --encoding (Excel's plain CSV is often cp1252)"
        )
