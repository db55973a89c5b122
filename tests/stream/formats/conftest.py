import logging
import threading
from collections import Counter

import pytest

from stream.formats import times
from stream.formats.options import ReadOptions
from stream.sources.files import FileSource


@pytest.fixture
def read(tmp_path, caplog):
    """The posts of a file with this content. What else was read is left on the function."""
    caplog.set_level(logging.INFO, "stream")

    def run(content, name="posts", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        caplog.clear()
        batches = list(FileSource(str(tmp_path / name), ReadOptions(**options)).batches(threading.Event()))
        run.skipped = sum((batch.skipped() for batch in batches), Counter())
        run.times = [times.seconds(time) for batch in batches for time in batch.times]
        run.authors = [author for batch in batches for author in batch.authors]
        run.said = "\n".join(caplog.messages)
        return [text for batch in batches for text in batch.texts]

    return run
