"""The bodies of requests and answers. The OpenAPI schema is made from these."""

from typing import Annotated

from msgspec import Meta, Struct

from normalizer import Result, Variant
from normalizer.results import Kind
from stream.posts import MAX_POST_CHARACTERS
from stream.status import Status

MAX_BODY_BYTES = 8_000_000
MAX_TEXTS = 10_000
MAX_LISTED_WORDS = 10_000

Text = Annotated[str, Meta(max_length=MAX_POST_CHARACTERS)]
Term = Annotated[str, Meta(max_length=200)]


class NormalizeRequest(Struct, forbid_unknown_fields=True):
    """Give `text` or `texts`."""

    text: Text | None = None
    texts: Annotated[list[Text], Meta(max_length=MAX_TEXTS)] | None = None
    threshold: Annotated[float, Meta(ge=0, le=1, description="The confidence that an edit needs.")] | None = None
    kinds: Annotated[list[Kind], Meta(max_length=100, description="The kinds of edit to make.")] | None = None
    alternatives: Annotated[
        float, Meta(ge=0, le=100, multiple_of=1, description="Other readings to list for each edit.")
    ] = 0
    protect: Annotated[list[Term], Meta(max_length=MAX_LISTED_WORDS, description="Words never changed.")] = []
    pin: Annotated[dict[str, Term], Meta(max_length=MAX_LISTED_WORDS, description="Fixed replacements.")] = {}


class Results(Struct):
    results: list[Result]
    model_version: int


class Neighbour(Struct):
    word: str
    similarity: float


class Word(Struct):
    word: str
    count: int
    cluster: str
    vector: list[float]
    neighbours: list[Neighbour]
    variants: list[Variant]
    variant_of: list[Variant]
    model_version: int


class Point(Struct):
    word: str
    x: float
    y: float


class Stop(Struct):
    """Where a word stood in one epoch."""

    posts: int
    x: float
    y: float
    neighbours: list[str]


class Trajectory(Struct):
    stops: list[Stop]
    landmarks: list[Point]


class Branch(Struct):
    path: str
    words: int
    commonest: list[str]


class Subtree(Struct):
    branch: Branch
    children: list[Branch]


class Discovery(Struct):
    """A word that was new to the model while this server ran. `evidence` is null until its meaning is known."""

    word: str
    count: int
    noticed: float
    evidence: Variant | None


class Traffic(Struct):
    requests: int
    latency_buckets: list[tuple[float, int]]  # Cumulative counts, by upper bound in seconds.


class Live(Struct):
    serving: int | None
    problem: str | None
    is_synthetic: bool
    model: Status | None
    traffic: Traffic
    discoveries: list[Discovery]


class Problem(Struct):
    error: str
