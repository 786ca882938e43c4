"""Finding mirrored specimens, swapped landmarks and stray landmarks.

A fault is a simple repair that makes a specimen far likelier under a model of the others' variation. That
model knows which landmarks are precise and which move together, so it sees a swap of close neighbours, and
tolerates large but usual differences.
"""

from dataclasses import dataclass

import numpy as np

from shapelearn._geometry.preshapes import flat, mirrored
from shapelearn._types import Array
from shapelearn.preparation._consensus import (
    blocks,
    consensus,
    is_mirrored,
    present,
    same_handed,
    superimposed,
)
from shapelearn.preparation._missing import completed
from shapelearn.preparation._variation import Variation, fit_variation

LEAST_SPECIMENS = 4
_FOLDS = 5
_MOST_SWAPS = 3
_SUSPECTS, _PARTNERS = 3, 3
# A repair must remove this share of the misfit or, among many landmarks, this many coordinates' worth.
_SWAP_SHARE, _SWAP_GAIN = 0.4, 25.0
_MIRROR_SHARE = 0.6
_STRAY = 60.0
_OUTLYING = 6.0


@dataclass(frozen=True)
class Faults:
    """For each specimen: mirrored (n,); swaps (n, most, 2) and strays (n,), −1 for none; misfit (n,)."""

    mirrored: Array
    swaps: Array
    strays: Array
    misfit: Array


@dataclass(frozen=True)
class Inspector:
    """Models fitted on all but one fold each, with the usual held-out misfit, in all and per landmark."""

    models: list[Variation]
    usual: float
    usual_at: Array

    def inspect(self, X: Array, folds: Array) -> Faults:
        """Judge each specimen by the model of its fold."""
        count = len(X)
        faults = Faults(
            np.zeros(count, dtype=bool),
            np.full((count, _MOST_SWAPS, 2), -1),
            np.full(count, -1),
            np.zeros(count),
        )
        for fold, model in enumerate(self.models):
            members = np.flatnonzero(folds == fold)
            for block in blocks(len(members), 4 * model.mean.size):
                self._inspect(X[members[block]], model, faults, members[block])
        return faults

    def _inspect(self, X: Array, model: Variation, faults: Faults, rows: Array) -> None:
        """Repair X in place, noting each repair at those rows of the faults."""
        misfit, local = model.misfit(X)
        dimensions = np.maximum(present(X).sum(axis=1) - 2, 1) * X.shape[2]

        def adopt(chosen: Array, repaired: Array) -> None:
            X[chosen] = repaired
            misfit[chosen], local[chosen] = model.misfit(repaired)

        def level(value: Array) -> Array:
            return np.maximum(value, self.usual)

        suspects = np.flatnonzero(is_mirrored(X, model.mean))
        images = mirrored(X[suspects])
        as_image = np.minimum(model.misfit(images)[0], _best_swaps(images, model)[1])
        rival = np.minimum(misfit[suspects], _best_swaps(X[suspects], model)[1] * 2)
        found = (level(as_image) < (1 - _MIRROR_SHARE) * misfit[suspects]) & (model.misfit(images)[0] < rival)
        faults.mirrored[rows[suspects[found]]] = True
        adopt(suspects[found], images[found])

        suspects = np.flatnonzero(misfit > self.usual)
        for turn in range(_MOST_SWAPS):
            pairs, after = _best_swaps(X[suspects], model, local[suspects])
            needed = np.minimum(_SWAP_SHARE / (1 - _SWAP_SHARE), _SWAP_GAIN / dimensions[suspects])
            found = misfit[suspects] - after > needed * level(after)
            suspects, pairs = suspects[found], pairs[found]
            faults.swaps[rows[suspects], turn] = pairs
            adopt(suspects, _swapped(X[suspects], pairs))

        rest = level(misfit[:, None] - local) / self.usual
        excess = local / (self.usual_at * rest)
        faults.strays[rows] = np.where(excess.max(axis=1) > _STRAY, excess.argmax(axis=1), -1)
        faults.misfit[rows] = misfit


def fit_inspector(X: Array, mean: Array) -> Inspector:
    """Learn from a sample that may itself hold faults. The majority decides the handedness."""
    if 2 * is_mirrored(X, mean).sum() > len(X):
        mean = mirrored(mean)
    X = completed(same_handed(X, mean), mean)
    folds = np.arange(len(X)) % _FOLDS
    sound = np.ones(len(X), dtype=bool)
    # Faults that recur would pass for usual variation, so the first model is too simple to learn them.
    for components in (0, 40):
        inspector = _cross_fitted(X[sound], folds[sound], components)
        faults = inspector.inspect(X, folds)
        clean = (
            (faults.swaps[:, 0, 0] < 0) & (faults.strays < 0) & (faults.misfit < _OUTLYING * inspector.usual)
        )
        if clean.sum() >= max(LEAST_SPECIMENS, len(X) / 2):
            sound = clean
    return _cross_fitted(X[sound], folds[sound], components)


def _cross_fitted(X: Array, folds: Array, components: int) -> Inspector:
    mean = consensus(X)
    models, misfit, local = [], np.empty(len(X)), np.empty(X.shape[:2])
    for fold in range(_FOLDS):
        others = X[folds != fold]
        centre = superimposed(others, mean).mean(axis=0)
        models.append(fit_variation(others, centre / np.linalg.norm(centre), components=components))
        misfit[folds == fold], local[folds == fold] = models[-1].misfit(X[folds == fold])
    usual_at = np.median(local, axis=0)
    return Inspector(
        models, max(float(np.median(misfit)), 1.0), np.maximum(usual_at, max(np.median(usual_at), 0.5))
    )


def _best_swaps(X: Array, model: Variation, local: Array | None = None) -> tuple[Array, Array]:
    """For each specimen, the most promising exchange (n, 2) and the misfit after it.

    Exchanging two landmarks only helps if the line between them points against the mean's. Partners are
    sought for the few worst landmarks only, which keeps the work linear in their number.
    """
    count = len(X)
    if not count:
        return np.empty((0, 2), dtype=int), np.empty(0)
    aligned = superimposed(X, model.mean)
    distances = np.nan_to_num(((aligned - model.mean) ** 2).sum(axis=2))
    local = model.misfit(X)[1] if local is None else local
    worst = np.hstack([_largest(distances, _SUSPECTS), _largest(local, _SUSPECTS)])
    own = np.einsum("nkd,kd->nk", aligned, model.mean)
    rows = np.arange(count)[:, None]
    gains = aligned[rows, worst] @ model.mean.T + model.mean[worst] @ aligned.swapaxes(1, 2)
    gains = np.nan_to_num(gains - own[:, None] - own[rows, worst, None], nan=-1.0)
    partners = _largest(gains, _PARTNERS)
    promising = (np.take_along_axis(gains, partners, axis=2) > 0) & (partners != worst[..., None])
    pairs = np.sort(np.stack(np.broadcast_arrays(worst[..., None], partners), axis=3), axis=3).reshape(
        count, -1, 2
    )
    after = np.full(pairs.shape[:2], np.inf)
    specimen, candidate = np.nonzero(flat(promising))
    after[specimen, candidate] = model.misfit(_swapped(X[specimen], pairs[specimen, candidate]))[0]
    return pairs[rows[:, 0], after.argmin(axis=1)], after.min(axis=1)


def _largest(values: Array, count: int) -> Array:
    return np.argpartition(values, -count, axis=-1)[..., -count:]


def _swapped(X: Array, pairs: Array) -> Array:
    result, rows = X.copy(), np.arange(len(X))[:, None]
    result[rows, pairs] = X[rows, pairs[:, ::-1]]
    return result
