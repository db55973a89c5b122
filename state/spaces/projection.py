"""Lays word vectors out on a plane."""

import numpy as np


def project(vectors: np.ndarray) -> np.ndarray:
    """The first two principal components, scaled to fit in [-1, 1]."""
    centred = vectors - vectors.mean(axis=0)
    points = np.zeros((len(vectors), 2))
    plane = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    points[:, : plane.shape[1]] = plane
    return points / np.maximum(np.abs(points).max(axis=0), 1e-9)
