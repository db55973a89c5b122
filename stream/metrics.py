"""Prometheus metrics. No label ever holds a word or a post."""

import time
from collections.abc import Callable, Iterator

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from state.storage.manifest import Version

disable_created_metrics()

POSTS = Counter("tmrw_posts", "Posts that this process has learned and committed.")
TOKENS = Counter("tmrw_tokens", "Tokens that this process has learned and committed.")
SKIPPED = Counter("tmrw_skipped_records", "Records that gave no post.", ["reason"])
LAG = Gauge("tmrw_consumer_lag_records", "Records that wait in this process's partitions.")
COMMIT_SECONDS = Histogram(
    "tmrw_commit_duration_seconds", "Time to commit.", buckets=(0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
)
REFRESH_SECONDS = Histogram(
    "tmrw_refresh_duration_seconds", "Time to refresh and publish.", buckets=(1, 2.5, 5, 10, 15, 30, 60, 120)
)
REFRESH_FAILURES = Counter("tmrw_refresh_failures", "Refreshes that failed.")
PRODUCED = Counter("tmrw_produced_records", "Records written to Kafka.")
NORMALIZED = Counter("tmrw_normalized_posts", "Posts normalized.")
EDITS = Counter("tmrw_edits", "Edits made.")
LOAD_FAILURES = Counter("tmrw_model_load_failures", "Failed attempts to read the store or to load a version.")
REQUESTS = Counter("tmrw_http_requests", "HTTP requests.", ["route", "status"])
REQUEST_SECONDS = Histogram(
    "tmrw_http_request_duration_seconds",
    "Time to answer an HTTP request.",
    ["route"],
    buckets=(0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5),
)

for _reason in ("null", "undecodable", "malformed", "oversized", "repeat"):
    SKIPPED.labels(_reason)


class VersionCollector(Collector):
    """Describes the version that a process serves, or has last seen."""

    def __init__(self, version: Callable[[], Version | None]) -> None:
        self._version = version

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if version := self._version():
            yield GaugeMetricFamily("tmrw_model_version", "The version's number.", version.number)
            yield GaugeMetricFamily(
                "tmrw_model_age_seconds", "Time since it was published.", time.time() - version.published
            )
            yield GaugeMetricFamily("tmrw_model_vocabulary_words", "Words that have vectors.", version.vocabulary)
            yield GaugeMetricFamily("tmrw_model_posts", "Posts that it has learned from.", version.posts)
            stages = GaugeMetricFamily("tmrw_model_refresh_seconds", "Time that its refresh took.", labels=["stage"])
            for stage, seconds in version.seconds.items():
                stages.add_metric([stage], seconds)
            yield stages
