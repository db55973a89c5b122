"""The routes that show people what there is to decide: what the stream has brought, and how names are spelled."""

import threading
from itertools import islice, pairwise
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Meta, Struct
from scipy.sparse import csr_array

from normalizer import Decision, Discovery, Normalizer
from normalizer.decisions.phrases import canonical
from normalizer.timeline import Timeline
from state.counting.counts import Counts
from state.text.keys import keys_of
from stream.follower import Follower
from stream.server.routes import route
from stream.server.served import served

_NEIGHBOURS = 3

Since = Annotated[str, Meta(examples=["7d"], extra_json_schema={"pattern": "^([1-9][0-9]{0,8}[smhdw])?$"})]
Skip = Annotated[int, Meta(ge=0, description="How many to pass over.")]
PageSize = Annotated[int, Meta(ge=1, le=100)]


class Mapping(Struct):
    """`before` and `after` are the words that most often stand beside it."""

    discovery: Discovery
    before: list[str]
    after: list[str]


class Queue(Struct):
    total: int
    mappings: list[Mapping]


class WatchList(Struct):
    total: int
    timeline: Timeline
    decisions: Annotated[list[Decision], Meta(description="Those by which the listed names are watched.")]


class Reviewing:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._reading_window = follower, threading.Lock()
        self._timelines: WeakKeyDictionary[Normalizer, Timeline] = WeakKeyDictionary()

    @route("GET", "/v1/new")
    def new(
        self, since: Since = "", limit: Annotated[int, Meta(ge=0, description="0 gives all.")] = 0
    ) -> list[Discovery]:
        """The words, spellings and acronyms that the stream has brought, newest first"""
        return served(self._follower).new(since or None)[: limit or None]

    @route("GET", "/v1/review")
    def queue(self, since: Since = "", only_suggested: bool = False, skip: Skip = 0, limit: PageSize = 25) -> Queue:
        """The new mappings that nobody has accepted or rejected, most used first"""
        normalizer = served(self._follower)
        pinned = {canonical(decision.word) for decision in normalizer.decisions if decision.action == "pin"}
        found = [
            one
            for one in normalizer.new(since or None)
            if one.standard and one.word not in pinned and not (only_suggested and one.served)
        ]
        page = sorted(found, key=lambda one: -one.count)[skip : skip + limit]
        counts = normalizer.snapshot.counts
        ids = counts.index.find(keys_of([one.word for one in page]))
        before, after = (_commonest(table, counts) for table in (counts.near[:, ids].T.tocsr(), counts.near[ids]))
        return Queue(len(found), list(map(Mapping, page, before, after, strict=False)))

    @route("GET", "/v1/watched")
    def watched(
        self,
        name: Annotated[str, Meta(description="Only the names that hold this text.")] = "",
        skip: Skip = 0,
        limit: PageSize = 10,
    ) -> WatchList:
        """The watched names, latest first, with each one's spellings over the window"""
        normalizer, wanted = served(self._follower), canonical(name)
        found = [one for one in reversed(normalizer.watched) if wanted in canonical(one)]
        page = found[skip : skip + limit]
        with self._reading_window:  # It takes seconds, and each open dashboard asks the same.
            timeline = self._timelines.get(normalizer)
            if timeline is None or [one.name for one in timeline.names] != page:
                timeline = self._timelines[normalizer] = normalizer.spellings(page)
        listed = set(map(canonical, page))
        decisions = [one for one in normalizer.decisions if one.action == "watch" and canonical(one.word) in listed]
        return WatchList(len(found), timeline, decisions)


def _commonest(table: csr_array, counts: Counts) -> list[list[str]]:
    """For each row of pair counts, the words of its largest cells. Punctuation and placeholders are passed over."""
    lists = []
    for start, end in pairwise(table.indptr):
        words = counts.words[table.indices[start + np.argsort(-table.data[start:end], kind="stable")]]
        lists.append(list(islice((word for word in words if word[0].isalnum()), _NEIGHBOURS)))
    return lists
