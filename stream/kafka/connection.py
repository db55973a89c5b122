"""Kafka URLs, connection settings, and Kafka's errors as single clear lines."""

import os
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from kafka import KafkaAdminClient, KafkaProducer, errors

from state.errors import TmrwError

_URL = re.compile(
    r"kafka://(?:(?P<login>[^/]*)@)?(?P<hosts>[^/?@]+)/(?P<topics>[\w.-]{1,249}(?:,[\w.-]{1,249})*)/?(?:\?(?P<query>.*))?",
    re.ASCII,
)
_URL_OPTIONS = ("security_protocol", "sasl_mechanism", "ssl_cafile", "ssl_certfile", "ssl_keyfile")
_CONNECT_MS = 6000


@dataclass(frozen=True)
class Cluster:
    hosts: str
    topics: tuple[str, ...]
    settings: dict[str, Any] = field(repr=False)  # For any client. They may hold a password.

    @classmethod
    def parse(cls, url: str) -> "Cluster":
        match = _URL.fullmatch(url)
        if not match or not all(re.fullmatch(r"(\[.+\]|[^:]+)(:\d{1,5})?", host) for host in match["hosts"].split(",")):
            raise TmrwError("that Kafka URL is malformed: write it as kafka://[USER:PASSWORD@]HOST:PORT/TOPIC[,TOPIC]")
        settings: dict[str, Any] = dict(parse_qsl(match["query"] or ""))
        if not set(settings) <= set(_URL_OPTIONS):
            raise TmrwError(f"that Kafka URL has an unknown option: use {', '.join(_URL_OPTIONS)}")
        if match["login"]:
            user, _, password = map(unquote, match["login"].partition(":"))
            settings |= {
                "sasl_plain_username": user,
                "sasl_plain_password": password or os.environ.get("TMRW_KAFKA_PASSWORD", ""),
            }
            settings["sasl_mechanism"] = settings.get("sasl_mechanism", "PLAIN").upper()
        # A password crosses the network in the clear only if the URL asks for that.
        protocol = (
            "SASL_SSL"
            if match["login"]
            else "SSL"
            if any(name.startswith("ssl_") for name in settings)
            else "PLAINTEXT"
        )
        settings["security_protocol"] = settings.get("security_protocol", protocol).upper()
        settings |= {
            "bootstrap_servers": match["hosts"].split(","),
            "bootstrap_timeout_ms": _CONNECT_MS,
            "reconnect_backoff_max_ms": 2000,
        }
        return cls(
            match["hosts"],
            tuple(match["topics"].split(",")),
            settings | {"client_id": "tmrw"},
        )

    def __str__(self) -> str:
        return f"kafka://{self.hosts}/{','.join(self.topics)}"

    @property
    def topic(self) -> str:
        if len(self.topics) > 1:
            raise TmrwError(f"{self} names several topics: write to one")
        return self.topics[0]

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except errors.SaslAuthenticationFailedError:
            raise TmrwError(f"Kafka at {self.hosts} refused the login: check the user and password") from None
        except (errors.KafkaTimeoutError, errors.KafkaConnectionError):
            settings = "" if self.settings["security_protocol"] == "PLAINTEXT" else ", and the login and certificates"
            raise TmrwError(f"cannot reach Kafka at {self.hosts}: check that a broker runs there{settings}") from None
        except (errors.KafkaError, ssl.SSLError, FileNotFoundError) as error:
            raise TmrwError(f"Kafka at {self.hosts}: {error}") from None

    def admin(self) -> KafkaAdminClient:
        with self.translated():
            return KafkaAdminClient(**self.settings)

    def producer(self) -> KafkaProducer:
        """Idempotent, and acknowledged by every replica, so a retry neither repeats nor reorders."""
        with self.translated():
            return KafkaProducer(
                **self.settings,
                metrics_enabled=False,
                linger_ms=20,
                batch_size=1 << 18,
                compression_type="lz4",
                max_request_size=1 << 26,
            )

    def create_topic(self, topic: str, partitions: int) -> None:
        """Unless it exists."""
        with closing(self.admin()) as admin, self.translated():
            if topic not in admin.list_topics():
                try:
                    admin.create_topics({topic: {"num_partitions": partitions}}, wait_for_metadata=True)
                except errors.TopicAlreadyExistsError:
                    return
