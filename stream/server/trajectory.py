"""A word's path through a model's history, laid out on a plane among the neighbours that it has had."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from state import drift
from state.drift import Epoch, Shift
from state.spaces.projection import project
from state.storage.manifest import EpochEntry

_NEIGHBOURS = 6
_LANDMARKS = 24


class Point(Struct):
    word: str
    x: float
    y: float


class Stop(Struct):
    """Where a word stood in one epoch. An epoch of no posts is the starter that the model began from."""

    posts: int
    time: float
    x: float
    y: float
    neighbours: list[str]


class Trajectory(Struct):
    stops: list[Stop]
    landmarks: list[Point]
    shift: Annotated[Shift | None, Meta(description="From the first stop to the last.")]
    why_no_shift: str | None


def trajectory(word: str, epochs: list[tuple[EpochEntry, Epoch]]) -> Trajectory:
    present = [(entry, epoch, row) for entry, epoch in epochs if (row := epoch.find(word)) >= 0]
    shifts = drift.shifts(present[0][1], present[-1][1], 1, word) if len(present) > 1 else []
    shift, why_not = (shifts[0], None) if shifts else (None, _why_no_shift(word, epochs, len(present)))
    if not present:
        return Trajectory([], [], shift, why_not)
    neighbours = [epoch.neighbours(row, _NEIGHBOURS) for _, epoch, row in present]
    # The first and the last neighbours come first, and each stands where it stood in the last epoch that it was one.
    places = {
        other: epoch.vectors[epoch.find(other)]
        for (_, epoch, _), near in zip(present, neighbours, strict=True)
        for other in near
    }
    landmarks = list(dict.fromkeys([*neighbours[0], *neighbours[-1], *places]))[:_LANDMARKS]
    vectors = [*(epoch.vectors[row] for _, epoch, row in present), *(places[other] for other in landmarks)]
    points = project(np.array(vectors)).round(3).tolist()
    stops = [
        Stop(entry.posts, entry.time, x, y, near)
        for (entry, _, _), near, (x, y) in zip(present, neighbours, points, strict=False)
    ]
    marks = [Point(other, x, y) for other, (x, y) in zip(landmarks, points[len(stops) :], strict=True)]
    return Trajectory(stops, marks, shift, why_not)


def _why_no_shift(word: str, epochs: list[tuple[EpochEntry, Epoch]], stops: int) -> str:
    if epochs[-1][1].find(word) < 0 and stops < 2:
        return f"this word is too rare: history is kept for the {drift.WORDS:,} commonest"
    if len(epochs) < 2:
        return "the model has no history yet: it builds up as the model learns"
    if stops < 2:
        return "this word is too new: the model's history holds nothing to compare it with yet"
    return f"a score needs a word of letters or digits, used {drift.MIN_COUNT} times both then and now"
