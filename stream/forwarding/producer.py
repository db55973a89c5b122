"""Writes the posts of any source to a topic."""

import logging
import threading
import time
from collections import Counter
from itertools import zip_longest

import msgspec

from stream.formats import times
from stream.kafka.writer import Writer
from stream.posts import describe_skips
from stream.sources import Source

log = logging.getLogger(__name__)

_REPORT_SECONDS = 5.0
_TURN = 500  # Records that go to one partition before the next has its turn.


def produce(sources: list[Source], writer: Writer, topic: str, rate: float | None, stop: threading.Event) -> None:
    """Each post becomes {"text": ...}, with "created_at" in seconds and "author" if the source gave them."""
    partitions, encode = writer.partitions(topic), msgspec.json.Encoder().encode
    started = reported = time.monotonic()
    written, skipped = 0, Counter[str]()
    for source in sources:
        for batch in source.batches(stop):
            skipped += batch.skipped()
            if not batch.texts:
                writer.flush()
            # Large batches go to the partitions in runs, which is cheaper, and small ones still reach them all.
            turn = 1 if rate else max(1, min(_TURN, len(batch.texts) // (4 * partitions)))
            for text, spelled, author in zip_longest(batch.texts, batch.times, batch.authors):
                if rate and stop.wait(max(0.0, started + written / rate - time.monotonic())):
                    break
                post: dict[str, str | float] = {"text": text.removesuffix("\r")}
                if spelled and (moment := times.seconds_if_clear(spelled)) > 0:
                    post["created_at"] = moment
                if author:
                    post["author"] = author
                writer.send(topic, value=encode(post), partition=written // turn % partitions)
                written += 1
                if time.monotonic() > reported + _REPORT_SECONDS:
                    writer.flush()
                    reported = time.monotonic()
                    log.info("%s posts written (%s a second)", f"{written:,}", f"{written / (reported - started):,.0f}")
    writer.flush()
    log.info("wrote %s posts to %s%s", f"{written:,}", topic, describe_skips(skipped))
