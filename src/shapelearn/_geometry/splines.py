"""Thin-plate splines."""

import numpy as np
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from shapelearn._geometry.preshapes import centred, centroids, norms
from shapelearn._resources import row_blocks
from shapelearn._types import Array


def thin_plate_spline(source: Array, target: Array, points: Array) -> Array:
    """Move points (m, d) by the least bent map that takes the source (k, d) to the target (k, d).

    A flat source in 3D, or a straight one in 2D, leaves open what happens away from it; there, nothing does.
    """
    origin, size = centroids(source), norms(centred(source))
    knots, queries = (source - origin) / size, (points - origin) / size
    kernel = spline_kernel(knots, knots)
    shifts = target - source
    weights = bending_energy_matrix(knots) @ shifts
    linear = np.linalg.lstsq(affine_terms(knots), shifts - kernel @ weights, rcond=1e-9)[0]
    moved = points + affine_terms(queries) @ linear
    for block in row_blocks(len(points), 1 + 2_000_000 // len(source)):
        moved[block] += spline_kernel(queries[block], knots) @ weights
    return np.asarray(moved)


def bending_energy_matrix(reference: Array) -> Array:
    """B (k, k): the spline from the reference to Y has a bending energy proportional to tr(YᵀBY)."""
    bends = null_space(affine_terms(reference).T, rcond=1e-9)
    if bends.shape[1] == 0:
        return np.zeros((len(reference), len(reference)))
    # The pseudo-inverse copes with landmarks that coincide: the spline passes through their targets' mean.
    inverse = np.linalg.pinv(bends.T @ spline_kernel(reference, reference) @ bends, 1e-13, hermitian=True)
    return np.asarray(bends @ inverse @ bends.T)


def spline_kernel(first: Array, second: Array) -> Array:
    """r²·log r in 2D and −r in 3D, for all pairs of points."""
    r = cdist(first, second)
    return np.asarray(xlogy(r * r, r) if first.shape[1] == 2 else -r)


def affine_terms(points: Array) -> Array:
    return np.column_stack([np.ones(len(points)), points])
