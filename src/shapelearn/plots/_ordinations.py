"""The two axes that show most of the variation, or most of the difference between classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh, orthogonal_procrustes
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.utils.extmath import randomized_svd, svd_flip

from shapelearn._core import Array, InputError, check_landmarks, encode, encode_labels
from shapelearn._geometry import flat, mean_preshape, preshapes, tangent_vectors
from shapelearn._statistics import stratified_folds

_FOLDS = 5
_MOST_COMPONENTS = 200
_LEAST_SHRINKAGE = 1e-4  # Aligned coordinates have directions with next to no variance.


@dataclass(frozen=True, eq=False)
class Ordination:
    """Specimens on one or two axes, to be drawn by `scores` and `shape_change`.

    Attributes
    ----------
    scores : ndarray of shape (n, axes)
        NaN for a specimen that could not be held out.
    names : list of str
        Of the axes.
    mean : ndarray of shape (k, d)
    changes : ndarray of shape (axes, k, d)
        The regression of shape on each score: the change that goes with one unit of it.
    """

    scores: Array
    names: list[str]
    mean: Array
    changes: Array


def principal_components(X: ArrayLike) -> Ordination:
    """The first two principal components of the Procrustes tangent coordinates.

    Parameters
    ----------
    X : array of shape (n, k, d)

    Examples
    --------
    >>> houses = [[[0, 0], [2, 0], [2, 2], [0, 2], [1, top]] for top in (3, 3.1, 3.2)]
    >>> principal_components(houses).names
    ['PC 1 (100% of variance)', 'PC 2 (0% of variance)']
    """
    mean, tangents = _tangents(preshapes(check_landmarks(X)))
    scores = tangents @ _leading_directions(tangents, 2)
    shares = (scores**2).sum(axis=0) / ((tangents**2).sum() or 1)
    names = [f"PC {axis} ({share:.0%} of variance)" for axis, share in enumerate(shares, 1)]
    return _ordination(scores, names, mean, tangents)


def canonical_variates(
    X: ArrayLike, y: ArrayLike, *, groups: ArrayLike | None = None, random_state: int | None = 0
) -> Ordination:
    """Canonical variates on which each specimen is placed by an analysis that did not see it.

    Ordinary canonical variates separate even random classes when landmarks are many. Here the alignment, the
    shrunk within-class covariance and the axes are found anew in each of five folds. Each fold's two axes are
    then turned so that its training classes lie as the first fold's do. Classes weigh alike, and scores are
    in within-class standard deviations. Two classes have one axis.

    Parameters
    ----------
    X : array of shape (n, k, d)
    y : array of shape (n,)
    groups : array of shape (n,), optional
        Specimens of one group are held out together.
    random_state : int
        Seeds the folds.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal([[0, 0], [4, 0], [1, 3]], 0.1, (20, 3, 2))
    >>> canonical_variates(X, ["a", "b"] * 10).scores.shape
    (20, 1)
    """
    U = preshapes(check_landmarks(X))
    classes, codes = encode_labels(y, len(U))
    group_codes = None if groups is None else encode(groups, len(U), "groups")[1]
    folds = stratified_folds(codes, group_codes, _FOLDS, random_state)
    if not folds:
        raise InputError("No specimen can be held out: each class has only one specimen, or one group.")
    scores = np.full((len(U), min(2, len(classes) - 1)), np.nan)
    frame = None
    for train, test in folds:
        centres, held_out = _fold_variates(U[train], codes[train], U[test], scores.shape[1])
        frame = centres if frame is None else frame
        scores[test] = held_out @ orthogonal_procrustes(centres, frame)[0]
    return _ordination(scores, ["Held-out CV 1", "Held-out CV 2"][: scores.shape[1]], *_tangents(U))


def _fold_variates(train: Array, codes: Array, test: Array, axes: int) -> tuple[Array, Array]:
    """The scores of the training classes' means, and of the test specimens."""
    pole = mean_preshape(train)
    known, new = flat(tangent_vectors(train, pole)), flat(tangent_vectors(test, pole))
    members = codes == np.unique(codes)[:, None]
    averaging = members / members.sum(axis=1, keepdims=True)
    origin = (averaging @ known).mean(axis=0)
    basis = _leading_directions(known - origin, _MOST_COMPONENTS)
    known, new = (known - origin) @ basis, (new - origin) @ basis
    centres = averaging @ known
    residuals = known - members.T @ centres
    within = residuals.T @ residuals / max(1, len(known) - len(centres))
    shrinkage = max(ledoit_wolf_shrinkage(residuals, assume_centered=True), _LEAST_SHRINKAGE)
    # Without any scatter within classes, the total scatter gives the unit.
    spread = within.trace() if within.trace() > 1e-20 else (known**2).sum() / len(known) or 1
    shrunk = (1 - shrinkage) * within + shrinkage * spread / len(within) * np.eye(len(within))
    directions = eigh(centres.T @ centres, shrunk)[1][:, ::-1][:, :axes]
    scored = centres @ directions
    directions = directions * np.where(scored[0] > 0, -1, 1)
    return centres @ directions, new @ directions


def _tangents(U: Array) -> tuple[Array, Array]:
    mean = mean_preshape(U)
    tangents = flat(tangent_vectors(U, mean))
    return mean, tangents - tangents.mean(axis=0)


def _leading_directions(rows: Array, most: int) -> Array:
    """Up to `most` right singular vectors, as columns."""
    if min(rows.shape) > 3 * _MOST_COMPONENTS:
        return np.asarray(randomized_svd(rows, most, n_iter=2 if most > 2 else 10, random_state=0)[2].T)
    left, _, right = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(svd_flip(left, right)[1][:most].T)


def _ordination(scores: Array, names: list[str], mean: Array, tangents: Array) -> Ordination:
    scored = np.isfinite(scores[:, 0])
    deviations = scores[scored] - scores[scored].mean(axis=0)
    changes = deviations.T @ tangents[scored] / np.maximum((deviations**2).sum(axis=0), 1e-24)[:, None]
    return Ordination(scores, names, mean, changes.reshape(-1, *mean.shape))
