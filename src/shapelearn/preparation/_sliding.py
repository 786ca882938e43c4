"""Sliding semilandmarks along their curves."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shapelearn._errors import InputError
from shapelearn._geometry.preshapes import centred, centroids, norms, preshapes
from shapelearn._geometry.rotations import best_rotations
from shapelearn._geometry.splines import bending_energy_matrix
from shapelearn._resources import require_memory
from shapelearn._types import Array
from shapelearn.preparation._consensus import blocks, consensus, similarity_directions, spread_rows
from shapelearn.preparation._step import Step
from shapelearn.preparation._tracks import Tracks, checked_sliders, route_of

_MEAN_ROUNDS = 2  # The mean has no preferred spacing of its own, so further rounds only let it drift.
_MOST_STEPS = 30
_SETTLED = 1e-5  # A step that promises to lower the criterion by a smaller share is not taken.


class SlideSemilandmarks(Step):
    """Slide semilandmarks along each specimen's curves until they best match the training mean.

    Points stay in order, and on the smooth curve through the specimen's own points. No specimen's
    criterion, taken at unit centroid size, ever rises.

    Parameters
    ----------
    curves : list of sequences of int, optional
        Each curve's landmarks in order, from 0. Its two ends stay fixed. A closed curve ends where it starts.
    sliders : array of shape (semilandmarks, 3), optional
        Instead of curves, rows (before, slider, after) as in geomorph, but from 0.
    criterion : {"bending", "procrustes"}
        The bending energy of the spline from the mean, or the Procrustes distance to it.

    Attributes
    ----------
    mean_ : ndarray of shape (k, d)
    sliders_ : ndarray of shape (semilandmarks, 3)

    Examples
    --------
    >>> even, uneven = ([[0, 0], [x, 0], [4, 0], [2, 3]] for x in (2, 1))
    >>> SlideSemilandmarks(curves=[[0, 1, 2]]).fit([even]).transform([uneven])[0, 1, 0].round(3)
    np.float64(2.0)
    """

    def __init__(
        self,
        curves: Sequence[Sequence[int]] | None = None,
        *,
        sliders: ArrayLike | None = None,
        criterion: Literal["bending", "procrustes"] = "bending",
    ) -> None:
        self.curves = curves
        self.sliders = sliders
        self.criterion = criterion

    def _fit(self, X: Array, y: ArrayLike | None) -> None:
        if self.criterion not in ("bending", "procrustes"):
            raise InputError(f"criterion must be 'bending' or 'procrustes', not {self.criterion!r}.")
        landmarks = X.shape[1]
        self.sliders_ = checked_sliders(self.curves, self.sliders, landmarks)
        require_memory(48.0 * landmarks**2, f"Sliding among {landmarks:,} landmarks", "Use fewer points.")
        self.mean_ = consensus(X)
        sample = X[spread_rows(len(X), max(50, 20_000 // landmarks))]
        for _ in range(_MEAN_ROUNDS):
            self.mean_ = consensus(self._transform(sample))

    def _transform(self, X: Array) -> Array:
        slider = _Slider(self.mean_, self.sliders_, self.criterion)
        result, moving = X.copy(), slider.route.sliders
        for block in blocks(len(X), 4 * self.mean_.size):
            part = X[block]
            slid = slider.slide(preshapes(part))
            result[block, moving] = slid * norms(centred(part))[:, None, None] + centroids(part)
        return result


class _Slider:
    """Descent on the positions along the curves.

    The mean's Hessian stands in for each specimen's, so a step is a matrix product for all of them at once.
    """

    def __init__(self, mean: Array, table: Array, criterion: str) -> None:
        self.mean, self.route = mean, route_of(table)
        self.bending = bending_energy_matrix(mean) if criterion == "bending" else None
        moving = self.route.sliders
        tracks = Tracks(mean[None], self.route)
        self.spacing = (tracks.given - tracks.low) / (tracks.high - tracks.low)
        tangents = tracks.at(np.array([0]), tracks.given)[1][0]
        if self.bending is None:
            directions = similarity_directions(mean).reshape(-1, *mean.shape)
            rigid = np.vecdot(directions[:, moving], tangents)
            hessian = np.eye(len(moving)) - rigid.T @ rigid / max(np.vecdot(tangents, tangents).max(), 1)
        else:
            hessian = self.bending[np.ix_(moving, moving)] * (tangents @ tangents.T)
        # Some moves cost nothing, as along a circle; the ridge keeps them short.
        self.inverse = np.linalg.inv(hessian + 1e-2 * np.eye(len(moving)))

    def slide(self, U: Array) -> Array:
        """The new places (n, sliders, d) of the preshapes' semilandmarks."""
        tracks, everyone = Tracks(U, self.route), np.arange(len(U))
        positions = tracks.given.copy()
        energy, gradient = self._measure(U, *tracks.at(everyone, positions))

        def attempt(rows: Array, trial: Array) -> Array:
            new_energy, new_gradient = self._measure(U[rows], *tracks.at(rows, trial))
            better = new_energy < energy[rows]
            taken = rows[better]
            positions[taken], energy[taken], gradient[taken] = (
                trial[better],
                new_energy[better],
                new_gradient[better],
            )
            return np.asarray(new_gradient)

        # Starting from the mean's spacing makes the result all but independent of the spacing given.
        attempt(everyone, tracks.low + self.spacing * (tracks.high - tracks.low))
        rows, rates = everyone, np.ones(len(U))
        for _ in range(_MOST_STEPS):
            direction = gradient[rows] @ self.inverse
            slope = np.vecdot(gradient[rows], direction)
            going = rates[rows] * slope > _SETTLED * energy[rows] + 1e-20
            rows, direction, slope = rows[going], direction[going], slope[going]
            if not rows.size:
                break
            before = energy[rows]
            trial = np.clip(
                positions[rows] - rates[rows, None] * direction, tracks.low[rows], tracks.high[rows]
            )
            remaining = np.vecdot(attempt(rows, np.sort(trial, axis=1)), direction) / slope
            # The next rate is the one that would have been best for this step (Barzilai and Borwein).
            change = 1 / np.clip(1 - remaining, 0.25, 10)
            rates[rows] *= np.where(energy[rows] < before, change, np.minimum(change, 0.5))
        return tracks.at(everyone, positions)[0]

    def _measure(self, U: Array, points: Array, tangents: Array) -> tuple[Array, Array]:
        """The criterion with the semilandmarks at those points, and half its gradient along the tangents."""
        moving = self.route.sliders
        Y = U.copy()
        Y[:, moving] = points
        Y = centred(Y)
        sizes = norms(Y)
        Y /= sizes[:, None, None]
        if self.bending is None:
            R, cosines = best_rotations(Y, self.mean)
            forces = Y - self.mean @ (cosines[:, None, None] * R.swapaxes(1, 2))
        else:
            forces = np.tensordot(Y, self.bending, axes=(1, 0)).swapaxes(1, 2)
        energy = np.einsum("nkd,nkd->n", Y, forces)
        forces = forces - energy[:, None, None] * Y
        return energy, np.einsum("nkd,nkd->nk", forces[:, moving], tangents) / sizes[:, None]
