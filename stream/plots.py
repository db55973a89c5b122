"""Draws chosen words to a file: on a plane, or as a dendrogram."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy

from state.errors import TmrwError
from state.snapshot import Snapshot
from state.spaces.projection import project

_INK = "#c2410c"


def plot(snapshot: Snapshot, words: Sequence[str], by: str, kind: str, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise TmrwError("plots need matplotlib: pip install matplotlib, or install tmrw with its plot extra") from None
    ids = np.array(list(dict.fromkeys(map(snapshot.id_of, words))))
    if len(ids) < 2:
        raise TmrwError("a plot needs two words or more: name them, or give --neighbours")
    # A dollar sign would otherwise open a formula.
    labels = [word.replace("$", r"\$") for word in snapshot.counts.words[ids]]
    likeness = np.array([snapshot.similarities(word, by)[ids] for word in ids.tolist()])
    figure = Figure(figsize=(8, 6 if kind == "map" else max(3, len(ids) / 4)), layout="constrained")
    axes = figure.subplots()
    if kind == "map":
        points = project(likeness)
        axes.scatter(points[:, 0], points[:, 1], s=14, color=_INK)
        for label, point in zip(labels, points, strict=True):
            axes.annotate(label, point, xytext=(4, 3), textcoords="offset points")
        axes.set(xticks=[], yticks=[], xmargin=0.12)
    else:
        distances = [max(0, 1 - (likeness[a, b] + likeness[b, a]) / 2) for a, b in combinations(range(len(ids)), 2)]
        hierarchy.dendrogram(
            hierarchy.linkage(distances, "average"),
            labels=labels,
            orientation="left",
            ax=axes,
            link_color_func=lambda _: _INK,
        )
    axes.set_title(f"{len(ids)} words, by {by}", loc="left")
    axes.spines[:].set_visible(False)
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise TmrwError(f"{path} names no picture format: end it in .png, .svg or .pdf")
    figure.savefig(path, dpi=150)
