"""A word's path through a model's history, laid out on a plane among the neighbours that it has had."""

import numpy as np

from state.drift import Epoch
from state.spaces.projection import project
from state.storage.manifest import EpochEntry
from stream.server.messages import Point, Stop, Trajectory

_NEIGHBOURS = 6
_LANDMARKS = 24


def trajectory(word: str, epochs: list[tuple[EpochEntry, Epoch]]) -> Trajectory:
    present = [(entry, epoch, row) for entry, epoch in epochs if (row := epoch.find(word)) >= 0]
    if not present:
        return Trajectory([], [])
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
        Stop(entry.posts, x, y, near) for (entry, _, _), near, (x, y) in zip(present, neighbours, points, strict=False)
    ]
    return Trajectory(
        stops, [Point(other, x, y) for other, (x, y) in zip(landmarks, points[len(stops) :], strict=True)]
    )
