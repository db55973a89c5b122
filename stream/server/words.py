"""The routes that describe a word: its spellings, its neighbours, its cluster and its history."""

import threading
from typing import TYPE_CHECKING, Annotated, Literal
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Meta, Struct
from starlette.exceptions import HTTPException

from normalizer import Variant
from normalizer.decisions.phrases import canonical
from state import history
from state.drift import Epoch
from state.snapshot import SIMILARITIES, Snapshot
from state.spaces.projection import project
from state.storage.manifest import EpochEntry
from stream.follower import Follower
from stream.server.routes import route
from stream.server.served import served
from stream.server.trajectory import Point, Trajectory, trajectory

_MAP_WORDS = 24

Asked = Annotated[str, Meta(min_length=1, examples=["tomorrow"])]
Limit = Annotated[int, Meta(ge=1, le=1000)]
if TYPE_CHECKING:
    Measure = str
else:
    Measure = Literal[SIMILARITIES]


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


class Entry(Struct):
    """`count` and `cluster` are null for a phrase, and for a word that is too rare to have vectors."""

    word: str
    count: int | None
    cluster: str | None
    measures: Annotated[list[str], Meta(description="Those by which it has neighbours.")]
    reading: Annotated[str, Meta(description="What it is normalized to when it stands alone.")]
    variant_of: list[Variant]
    suggested: Annotated[list[Variant], Meta(description="Meanings that wait for a person to accept them.")]
    spellings: Annotated[list[Variant], Meta(description="Its own variants, then the others of what it stands for.")]
    model_version: int


class Branch(Struct):
    path: str
    words: int
    commonest: list[str]


class Subtree(Struct):
    branch: Branch
    children: list[Branch]


class Words:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._epochs_lock = follower, threading.Lock()
        self._epochs: WeakKeyDictionary[Snapshot, list[tuple[EpochEntry, Epoch]]] = WeakKeyDictionary()

    @route("GET", "/v1/words/{word:path}")
    def word(self, word: Asked, by: Measure = "skipgram", limit: Limit = 10) -> Word:
        """A word's count, cluster, vector, neighbours and variants"""
        normalizer = served(self._follower)
        snapshot = normalizer.snapshot
        word = _known(snapshot, word)
        word_id = snapshot.id_of(word)
        return Word(
            word=word,
            count=int(snapshot.counts.frequency[word_id]),
            cluster=snapshot.path(word_id),
            vector=snapshot.skipgram[word_id].astype(float).round(5).tolist(),
            neighbours=_neighbours(snapshot.similar(word, by, limit)),
            variants=normalizer.variants(word),
            variant_of=normalizer.standard_forms(word),
            model_version=normalizer.version,
        )

    @route("GET", "/v1/entry")
    def entry(self, word: Annotated[str, Meta(min_length=1, max_length=1000, examples=["2mrw"])]) -> Entry:
        """What is known of any word, spelling or phrase, with or without vectors"""
        normalizer = served(self._follower)
        snapshot, meanings = normalizer.snapshot, normalizer.standard_forms(word)
        word_id = snapshot.find(word)
        measures = [by for by in SIMILARITIES if by not in ("lsa", "lda") or by in snapshot.parts]
        others = [variant for meaning in meanings for variant in normalizer.variants(meaning.standard)]
        folded = canonical(word)
        return Entry(
            word=folded,
            count=None if word_id is None else int(snapshot.counts.frequency[word_id]),
            cluster=None if word_id is None else snapshot.path(word_id),
            measures=[] if word_id is None else measures,
            reading=normalizer.normalize(word).text,
            variant_of=meanings,
            suggested=[
                one.evidence for one in normalizer.new() if one.word == folded and one.evidence and not one.served
            ],
            spellings=[*normalizer.variants(word), *(other for other in others if other not in meanings)],
            model_version=normalizer.version,
        )

    @route("GET", "/v1/neighbours")
    def neighbours(self, word: Asked, by: Measure = "skipgram", limit: Limit = 10) -> list[Neighbour]:
        """The words that are used most like this one"""
        snapshot = served(self._follower).snapshot
        return _neighbours(snapshot.similar(_known(snapshot, word), by, limit))

    @route("GET", "/v1/similarity")
    def similarity(self, a: Asked, b: Asked, by: Measure = "skipgram") -> Neighbour:
        """How alike two words are used"""
        snapshot = served(self._follower).snapshot
        a, b = _known(snapshot, a), _known(snapshot, b)
        return Neighbour(b, round(snapshot.similarity(a, b, by), 4))

    @route("GET", "/v1/analogy")
    def analogy(self, a: Asked, b: Asked, c: Asked, by: Measure = "skipgram", limit: Limit = 10) -> list[Neighbour]:
        """a is to b as c is to these"""
        snapshot = served(self._follower).snapshot
        a, b, c = (_known(snapshot, word) for word in (a, b, c))
        return _neighbours(snapshot.analogy(a, b, c, by, limit))

    @route("GET", "/v1/drift")
    def drift(self, word: Asked) -> Trajectory:
        """A word's path through the model's history"""
        snapshot = served(self._follower).snapshot
        word = _known(snapshot, word)
        with self._epochs_lock:
            if snapshot not in self._epochs:
                self._epochs[snapshot] = history.epochs(self._follower.model)
        return trajectory(word, self._epochs[snapshot])

    @route("GET", "/v1/map")
    def map(self, word: Asked) -> list[Point]:
        """A word and its neighbours on a plane"""
        snapshot = served(self._follower).snapshot
        centre = _known(snapshot, word)
        words = [centre, *(word for word, _ in snapshot.similar(centre, limit=_MAP_WORDS))]
        points = project(snapshot.skipgram.unit(np.array([snapshot.id_of(word) for word in words])))
        return [Point(word, x, y) for word, (x, y) in zip(words, points.round(3).tolist(), strict=True)]

    @route("GET", "/v1/tree")
    def tree(
        self,
        path: Annotated[str, Meta(pattern="^[01]*$")] = "",
        limit: Limit = 14,
        skip: Annotated[int, Meta(ge=0, description="Words to pass over, commonest first.")] = 0,
    ) -> Subtree:
        """One branch of the Brown tree"""
        snapshot = served(self._follower).snapshot

        def branch(prefix: str) -> Branch:
            is_below = np.array([full.startswith(prefix) for full in snapshot.clusters.paths])
            ids = np.flatnonzero(is_below[snapshot.clusters.classes])
            return Branch(prefix, len(ids), snapshot.counts.words[ids[skip : skip + limit]].tolist())

        if not (top := branch(path)).words:
            raise HTTPException(404, "no cluster's path begins so")
        return Subtree(top, [child for child in (branch(path + "0"), branch(path + "1")) if child.words])


def _known(snapshot: Snapshot, word: str) -> str:
    """The word as the vocabulary spells it."""
    word_id = snapshot.find(word)
    if word_id is None:
        raise HTTPException(404, "the model has not seen that word often enough")
    return snapshot.counts.words[word_id]


def _neighbours(scored: list[tuple[str, float]]) -> list[Neighbour]:
    return [Neighbour(word, round(similarity, 4)) for word, similarity in scored]
