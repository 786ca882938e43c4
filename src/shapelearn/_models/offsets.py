"""A change of shape that a whole batch shares, as when the observer or the microscope is another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shapelearn._core import Array, has_shape
from shapelearn._geometry import consensus, flat, poses_onto, same_handed
from shapelearn._models.model import Model
from shapelearn._statistics import Covariance, Targets, spread_over_classes

_ENOUGH_REFERENCE = 2000  # Specimens, for class means and their scatter.


@dataclass(frozen=True, eq=False)
class Frame:
    """One part's mean shape, on which specimens with any gaps are compared and changed.

    A specimen's place in it is a row: its superimposed coordinates less the mean's, then its log size.
    """

    landmarks: Array
    mean: Array
    reflect: bool

    def places(self, X: Array) -> Array:
        rows, own = self._own(X)
        poses, places = poses_onto(own, self.mean), np.full((len(X), self.mean.size + 1), np.nan)
        places[rows] = np.column_stack([flat(poses.apply(own) - self.mean), -np.log(poses.scales.ravel())])
        return places

    def shifted(self, X: Array, shifts: Array) -> Array:
        """X, in its own poses, with a row of `shifts` added to each specimen's place."""
        rows, own = self._own(X)
        shifts = np.broadcast_to(np.nan_to_num(shifts), (len(X), self.mean.size + 1))[rows]
        poses, result = poses_onto(own, self.mean), X.copy()
        aligned = poses.apply(own) + shifts[:, :-1].reshape(own.shape)
        result[np.ix_(rows, self.landmarks)] = poses.undo(aligned * np.exp(shifts[:, -1, None, None]))
        return result

    def _own(self, X: Array) -> tuple[Array, Array]:
        own = X[:, self.landmarks]
        rows = np.flatnonzero(has_shape(own) & ~np.isinf(own).any(axis=(1, 2)))
        return rows, same_handed(own[rows], self.mean) if self.reflect and rows.size else own[rows]


def frames(X: Array, parts: list[Array], *, reflect: bool = False) -> list[Frame]:
    pieces = (X[:, part] for part in parts)
    return [
        Frame(part, consensus(own[has_shape(own)], reflect=reflect), reflect)
        for part, own in zip(parts, pieces, strict=True)
    ]


def class_places(places: Array, codes: Array) -> Array:
    """Each class's mean place, over the specimens that have each landmark."""
    return np.asarray(pd.DataFrame(places).groupby(codes).mean().to_numpy())


def shared_offset(model: Model, prepared: Array, nearest_classes: Array) -> float:
    """How far prepared specimens lie from their nearest classes in one direction, for their own scatter.

    The squared Mahalanobis length of their mean residual, less what chance adds, over the mean squared length
    of what is left; the greatest over the parts.
    """
    rows = spread_over_classes(model.reference.codes, _ENOUGH_REFERENCE, model.seed)
    reference, codes, ratios = model.prepared[rows], model.reference.codes[rows], [0.0]
    for frame in frames(reference, model.parts):
        known = frame.places(reference)[:, :-1]
        means = class_places(known, codes)
        within, new = (
            residuals[~np.isnan(residuals).all(axis=1)]
            for residuals in (known - means[codes], frame.places(prepared)[:, :-1] - means[nearest_classes])
        )
        if len(new) > 1:
            target = Targets(within, frame.mean, np.nanvar(known, axis=0)).isotropic()
            whitened = Covariance(within, target).whitener().apply(np.nan_to_num(new))
            scatter = whitened.var(axis=0, ddof=1).sum() + 1e-12
            ratios.append(np.square(whitened.mean(axis=0)).sum() / scatter - 1 / len(new))
    return float(max(ratios))
