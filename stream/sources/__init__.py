"""Where posts come from: a file, a pipe, Kafka, a WebSocket, or the synthetic stream."""

from collections.abc import Sequence

from state.errors import TmrwError
from state.urls import scheme_of
from stream.formats.options import ReadOptions
from stream.sources.base import Source

__all__ = ["SYNTHETIC", "Source", "open_sources"]

SYNTHETIC = "synthetic:"


def open_sources(names: Sequence[str], options: ReadOptions, stop_at_end: bool = False) -> list[Source]:
    """Check every source before any is read. Sources are read one after another."""
    sources = [_open(name, options, stop_at_end) for name in names]
    for source in sources[:-1]:
        if source.is_endless:
            raise TmrwError(f"{source.name} never ends, so the sources after it would never be read: put it last")
    return sources


def _open(name: str, options: ReadOptions, stop_at_end: bool) -> Source:
    # Each client is imported only if it is needed, for a quick start.
    scheme = scheme_of(name)
    if scheme == "kafka":
        from stream.kafka.connection import Cluster
        from stream.sources.kafka import KafkaSource

        return KafkaSource(Cluster.parse(name), options, stop_at_end)
    if name == "jetstream" or scheme in ("ws", "wss"):
        from stream.sources.websocket import WebSocketSource

        return WebSocketSource(name, options)
    if name == SYNTHETIC:
        from stream.sources.synthetic import SyntheticSource

        return SyntheticSource()
    if scheme:
        raise TmrwError(f"cannot read from {scheme}://: give a file, -, kafka://HOST:PORT/TOPIC, jetstream or wss://")
    from stream.sources.files import FileSource

    return FileSource(name, options)
