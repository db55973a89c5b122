"""Kafka URLs, connection settings, and Kafka's errors as single clear lines."""

import os
import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kafka import KafkaAdminClient, KafkaProducer, errors
from kafka.net.sasl import SASL_MECHANISMS

from state.errors import TmrwError
from state.urls import Url
from stream.kafka import oauth, workarounds

_TOPICS = re.compile(r"/([\w.-]{1,249}(?:,[\w.-]{1,249})*)/?", re.ASCII)
_URL_OPTIONS = ("security_protocol", "sasl_mechanism", "ssl_cafile", "ssl_certfile", "ssl_keyfile", *oauth.OPTIONS)
_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
CONNECT_MS = 6000


@dataclass(frozen=True)
class Cluster:
    hosts: str
    topics: tuple[str, ...]
    settings: dict[str, Any] = field(repr=False)  # For any client. They may hold a password.

    @classmethod
    def parse(cls, text: str) -> Cluster:
        with suppress(ValueError):
            url = Url.parse(text)
            if url.scheme == "kafka" and url.hosts and (topics := _TOPICS.fullmatch(url.path)):
                settings = {
                    "bootstrap_servers": url.hosts.split(","),
                    "bootstrap_timeout_ms": CONNECT_MS,
                    "reconnect_backoff_max_ms": 2000,
                    "client_id": "tmrw",
                }
                return cls(url.hosts, tuple(topics[1].split(",")), settings | _security(url))
        raise TmrwError("that Kafka URL is malformed: write it as kafka://[USER:PASSWORD@]HOST:PORT/TOPIC[,TOPIC]")

    def __str__(self) -> str:
        return f"kafka://{self.hosts}/{','.join(self.topics)}"

    @property
    def topic(self) -> str:
        if len(self.topics) > 1:
            raise TmrwError(f"{self} names several topics: write to one")
        return self.topics[0]

    @cached_property
    def id(self) -> str:
        """The same under every name and port that the cluster has."""
        with self.administering() as admin:
            return str(admin.describe_cluster()["cluster_id"])

    def holds(self, other: Cluster, topic: str) -> bool:
        """Whether that cluster's topic is one of this URL's topics."""
        return topic in self.topics and self.id == other.id

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError:
            mechanism = self.settings.get("sasl_mechanism")
            what = "token" if mechanism == "OAUTHBEARER" else "user and password"
            raise TmrwError(
                f"Kafka at {self.hosts} refused the login: check the {what}, and that it takes {mechanism}"
            ) from None
        except errors.KafkaTimeoutError, errors.KafkaConnectionError:
            settings = "" if self.settings["security_protocol"] == "PLAINTEXT" else ", and the login and certificates"
            raise TmrwError(f"cannot reach Kafka at {self.hosts}: check that a broker runs there{settings}") from None
        except (errors.KafkaError, ssl.SSLError, FileNotFoundError) as error:
            raise TmrwError(f"Kafka at {self.hosts}: {error}") from None

    def admin(self) -> KafkaAdminClient:
        if tokens := self.settings.get("sasl_oauth_token_provider"):
            tokens.token()  # Inside the client, a failure to get one would pass for a broker that is down.
        with self.translated(), workarounds.refused_logins() as refusals:
            try:
                return KafkaAdminClient(**self.settings)
            except errors.KafkaTimeoutError as timeout:
                raise next(iter(refusals), timeout) from None

    @contextmanager
    def administering(self) -> Iterator[KafkaAdminClient]:
        with closing(self.admin()) as admin, self.translated():
            yield admin

    def producer(self, **more: Any) -> KafkaProducer:
        """Idempotent, and acknowledged by every replica, so a retry neither repeats nor reorders."""
        usual = {"linger_ms": 20, "batch_size": 1 << 18, "compression_type": "lz4", "max_request_size": 1 << 26}
        with self.translated():
            return KafkaProducer(**self.settings, metrics_enabled=False, **usual | more)

    def create_topic(self, topic: str, partitions: int, *configs: Mapping[str, str]) -> None:
        """Unless it exists. It gets the first of the `configs` that the cluster allows."""
        with self.administering() as admin, suppress(errors.TopicAlreadyExistsError):
            if topic in admin.list_topics():
                return
            for number, config in enumerate(configs or [{}], 1):
                try:
                    admin.create_topics(
                        {topic: {"num_partitions": partitions, "configs": config}}, wait_for_metadata=True
                    )
                    return
                except errors.PolicyViolationError, errors.InvalidConfigurationError:
                    if number >= len(configs):
                        raise


def _security(url: Url) -> dict[str, Any]:
    if not set(url.options) <= set(_URL_OPTIONS):
        raise TmrwError(f"that Kafka URL has an unknown option: use {', '.join(_URL_OPTIONS)}")
    settings: dict[str, Any] = {name: value for name, value in url.options.items() if name not in oauth.OPTIONS}
    has_token = len(settings) < len(url.options)
    logs_in = bool(url.user or url.password or has_token or "sasl_mechanism" in settings)
    # A password crosses the network in the clear only if the URL asks for that.
    usual = "SASL_SSL" if logs_in else "SSL" if any(name.startswith("ssl_") for name in settings) else "PLAINTEXT"
    protocol = settings["security_protocol"] = settings.get("security_protocol", usual).upper()
    if protocol not in _PROTOCOLS:
        raise TmrwError(f"that Kafka URL has an unknown security_protocol: use {', '.join(_PROTOCOLS)}")
    if not protocol.startswith("SASL"):
        return settings
    mechanism = settings["sasl_mechanism"] = settings.get(
        "sasl_mechanism", "OAUTHBEARER" if has_token else "PLAIN"
    ).upper()
    password = url.password or os.environ.get("TMRW_KAFKA_PASSWORD", "")
    if mechanism not in SASL_MECHANISMS:
        raise TmrwError(f"that Kafka URL has an unknown sasl_mechanism: use {', '.join(sorted(SASL_MECHANISMS))}")
    if mechanism == "OAUTHBEARER":
        tokens = oauth.Tokens(url.options, url.user, password, allows_cleartext=protocol == "SASL_PLAINTEXT")
        return settings | {"sasl_oauth_token_provider": tokens}
    if mechanism.startswith(("PLAIN", "SCRAM")) and not (url.user and password):
        raise TmrwError(f"a {mechanism} login needs USER:PASSWORD@ before the host, or USER@ and TMRW_KAFKA_PASSWORD")
    return settings | {"sasl_plain_username": url.user, "sasl_plain_password": password}
