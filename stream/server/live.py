"""The routes that tell how the model and this server are doing."""

from typing import Annotated

from msgspec import Meta, Struct

from stream import metrics
from stream.follower import Follower
from stream.server.routes import route
from stream.server.served import served
from stream.status import Status, status_of


class Traffic(Struct):
    requests: int
    latency_buckets: list[tuple[float, int]]  # Cumulative counts, by upper bound in seconds.


class Live(Struct):
    serving: int | None
    decisions: Annotated[str, Meta(description="It changes whenever the decisions that are obeyed do.")]
    problem: str | None
    is_synthetic: bool
    model: Status | None
    traffic: Traffic


class Ready(Struct):
    status: str
    model_version: int


class Monitoring:
    def __init__(self, follower: Follower, is_synthetic: bool) -> None:
        self._follower, self._is_synthetic = follower, is_synthetic

    @route("GET", "/v1/status")
    async def status(self) -> Live:
        """The model, its learners and this server"""
        follower, normalizer = self._follower, self._follower.normalizer
        decisions = normalizer.decisions if normalizer else ()
        return Live(
            serving=normalizer.version if normalizer else None,
            decisions=f"{len(decisions)} up to {decisions[-1].id}" if decisions else "none",
            problem=follower.problem,
            is_synthetic=self._is_synthetic,
            model=status_of(follower.manifest) if follower.manifest else None,
            traffic=_traffic(),
        )

    @route("GET", "/readyz")
    async def ready(self) -> Ready:
        """Whether a model is loaded"""
        return Ready("ready", served(self._follower).version)


def _traffic() -> Traffic:
    buckets = [
        (float(sample.labels["le"]), int(sample.value))
        for sample in next(iter(metrics.REQUEST_SECONDS.collect())).samples
        if sample.labels["route"] == "/v1/normalize" and "le" in sample.labels
    ]
    return Traffic(buckets[-1][1] if buckets else 0, buckets[:-1])
