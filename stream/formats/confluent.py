"""Kafka values in Confluent's framing: a zero byte, a four-byte schema id, and then JSON or Avro."""

import base64
import io
import json
import logging
import re
import time
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from state.errors import TmrwError
from stream.formats.json_values import parse
from stream.formats.options import ReadOptions

log = logging.getLogger(__name__)

RETRY_SECONDS = (0.5, 1, 2, 4, 8)
_HEADER = 5  # Bytes.
_TIMEOUT_SECONDS = 5
_MAX_SCHEMA_BYTES = 4_000_000
_MAX_SCHEMAS = 1000
_FORGET_SECONDS = 60  # Then an id that the registry did not know is asked for again.
_WHOLE_TOPIC = 20  # With this many values of one schema and no other, a topic is in Avro and not merely damaged.
_NO_REGISTRY = "the topic holds Avro or Protobuf in Confluent's framing. For Avro, give --schema-registry URL"
_encode = msgspec.json.Encoder(enc_hook=str).encode


def unframed(values: Sequence[Any], options: ReadOptions) -> list[Any]:
    """The values, with JSON in place of each framed one that can be read."""
    opened = [_payload(value, options) if _is_framed(value, options) else value for value in values]
    unread = [value[:_HEADER] for value in opened if _is_framed(value, options)]
    if unread and not options.schema_registry:
        # Going on would move the saved offsets past every post.
        if len(unread) == len(values) >= _WHOLE_TOPIC and len(set(unread)) == 1 and any(unread[0]):
            raise TmrwError(_NO_REGISTRY)
        _warn_once(f"some values are skipped: it seems that {_NO_REGISTRY}")
    return opened


def _is_framed(value: object, options: ReadOptions) -> bool:
    # Big-endian UTF-16 and UTF-32 open with a zero byte too.
    return isinstance(value, bytes) and value[:1] == b"\0" and len(value) > _HEADER and options.encoding == "utf-8"


def _payload(value: bytes, options: ReadOptions) -> bytes | str:
    body = value[_HEADER:]
    try:
        if body.lstrip().startswith((b"{", b"[")) and parse(body.decode()) is not None:
            return body
    except ValueError, RecursionError:
        pass  # Avro may open with any byte.
    schema = options.schema_registry and _registry(options.schema_registry).schema(int.from_bytes(value[1:_HEADER]))
    if not schema:
        return value
    import fastavro

    try:
        record = fastavro.schemaless_reader(io.BytesIO(body), schema)
        return record if isinstance(record, str) else _encode(record)
    except Exception:  # Damaged Avro raises errors of many classes.
        return value


class _Registry:
    def __init__(self, url: str) -> None:
        credentials, _, host = url.partition("://")[2].rpartition("@")
        self._url = f"{url.partition('://')[0]}://{host}".rstrip("/")
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~-]*)?", self._url, re.ASCII):
            raise TmrwError("write --schema-registry as http://HOST:PORT or https://KEY:SECRET@HOST")
        self._authorization = credentials and "Basic " + base64.b64encode(unquote(credentials).encode()).decode()
        self._schemas: dict[int, tuple[Any, float]] = {}  # Each with the time until which it holds.

    def schema(self, number: int) -> Any:
        """None if the registry has no Avro schema with this id."""
        schema, expiry = self._schemas.get(number, (None, 0.0))
        if time.monotonic() >= expiry:
            if len(self._schemas) >= _MAX_SCHEMAS:
                self._schemas.clear()
            schema = self._parsed(f"/schemas/ids/{number}", {}, set())
            self._schemas[number] = schema, float("inf") if schema else time.monotonic() + _FORGET_SECONDS
        return schema

    def _parsed(self, path: str, named: dict[str, Any], seen: set[str]) -> Any:
        import fastavro

        entry = self._get(path)
        if entry is None or entry.get("schemaType", "AVRO") != "AVRO":
            _warn_once(f"some values are skipped: the registry at {self._url} has no Avro schema for them")
            return None
        try:
            for reference in entry.get("references") or ():
                other = f"/subjects/{quote(reference['subject'], safe='')}/versions/{int(reference['version'])}"
                if other not in seen:
                    seen.add(other)
                    self._parsed(other, named, seen)
            return fastavro.parse_schema(json.loads(entry["schema"]), named)
        except ValueError, LookupError, TypeError, RecursionError, fastavro.schema.SchemaParseException:
            raise TmrwError(f"{self._url}{path} is not a readable Avro schema") from None

    def _get(self, path: str) -> dict[str, Any] | None:
        from http.client import HTTPException
        from urllib.error import HTTPError
        from urllib.request import Request, urlopen

        request = Request(self._url + path, headers={"Accept": "application/vnd.schemaregistry.v1+json"})
        if self._authorization:
            request.add_unredirected_header("Authorization", self._authorization)
        for delay in (*RETRY_SECONDS, None):
            try:
                with urlopen(request, timeout=_TIMEOUT_SECONDS) as answer:
                    return msgspec.json.decode(answer.read(_MAX_SCHEMA_BYTES), type=dict)
            except HTTPError as error:
                # The registry's own codes for an unknown subject, version and id. A bare 404 means a wrong address.
                if error.code == 404 and re.search(rb"\b4040[123]\b", error.read(1000)):
                    return None
                cause, delay = f"HTTP {error.code}", delay if error.code >= 500 or error.code == 429 else None
            except msgspec.DecodeError:
                cause, delay = "its answer is not JSON", None
            except (OSError, HTTPException) as error:
                cause = str(getattr(error, "reason", None) or type(error).__name__)
            if delay is None:
                break
            time.sleep(delay)
        raise TmrwError(f"cannot use the schema registry at {self._url} ({cause}): check --schema-registry")


@cache
def _registry(url: str) -> _Registry:
    return _Registry(url)


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
