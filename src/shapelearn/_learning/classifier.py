"""The default classifier."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from shapelearn._core import (
    MIN_LANDMARKS,
    Array,
    InputError,
    LandmarkEstimator,
    Row,
    Source,
    as_landmarks,
    check_landmarks,
    counted,
    encode,
    encode_labels,
    has_shape,
    listed,
    refusal,
    require_memory,
    track,
)
from shapelearn._geometry import nearest_rows, paired, preshapes
from shapelearn._learning import steps
from shapelearn._learning.committee import Committee, Judgement, fit_committee
from shapelearn._learning.priors import Priors, checked_priors
from shapelearn._learning.provenance import Provenance
from shapelearn._learning.recipes import RECIPES
from shapelearn._learning.sizes import (
    checked_sizes,
    is_size,
    log_sizes,
    refuse_constant_size,
    refuse_non_sizes,
)
from shapelearn._learning.verdicts import unjudged, verdict_table, with_probabilities
from shapelearn._learning.workshop import CENTRES, EXACT_LIMIT, Training, spread_over_classes
from shapelearn._metrics import metric_matrix
from shapelearn._statistics import merged_groups

_HELD_OUT = 5000  # Specimens that suffice to calibrate,
_HELD_OUT_IN_REFIT = 600  # and to calibrate again for each pattern of damage.
_WORKING_COPIES = 16


class ShapeClassifier(ClassifierMixin, LandmarkEstimator):
    """Identify specimens by shape, with calibrated probabilities and nothing to tune.

    Averages shrinkage discriminants and kernels under learnt metrics, calibrated and weighted on inner
    folds. A new specimen with missing (NaN) landmarks is judged by a refit on the landmarks that it has.

    Parameters
    ----------
    use_size : bool
        Whether to use size as well: the `sizes` given to `fit`, or else centroid size.
    preparation : list of transformers, optional
        Steps from `shapelearn.preparation`. Copies are fitted in `fit` and applied to new specimens.
    method : {"ensemble", "paper", "procrustes", "lda"}
        The default average; or, alone, support vector machines under the Fisher metric, the plain
        Procrustes kernel, or shrinkage linear discriminant analysis.
    priors : "proportional", dict or array of shape (classes,), optional
        How common each class is among the specimens to identify. Equal by default.
    approximate : bool, optional
        Whether to approximate the kernels by Nyström's method. By default, above 4,000 specimens.
    random_state : int or None
        Seeds the inner folds.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    metric_ : ndarray of shape (k, k) or None
        The learnt metric on the prepared landmarks; None if the method learns none.
    reference_ : ndarray of shape (n, k, d)
    reference_labels_ : ndarray of shape (n,)
        The training data, as given.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> wide = rng.normal([[0, 0], [4, 0], [4, 2], [0, 2]], 0.1, (21, 4, 2))
    >>> square = rng.normal([[0, 0], [2, 0], [2, 2], [0, 2]], 0.1, (20, 4, 2))
    >>> model = ShapeClassifier().fit([*wide[1:], *square], ["wide"] * 20 + ["square"] * 20)
    >>> model.predict(wide[:1]).tolist()
    ['wide']
    """

    def __init__(
        self,
        use_size: bool = False,
        preparation: Sequence[Any] | None = None,
        *,
        method: Literal["ensemble", "paper", "procrustes", "lda"] = "ensemble",
        priors: Priors = None,
        approximate: bool | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.use_size = use_size
        self.preparation = preparation
        self.method = method
        self.priors = priors
        self.approximate = approximate
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sizes: ArrayLike | None = None,
        individuals: ArrayLike | None = None,
    ) -> Self:
        """Learn from reference specimens, which the model keeps.

        Parameters
        ----------
        X : array of shape (n, k, d)
        y : array of shape (n,)
        groups : array of shape (n,), optional
            Related specimens share a value, and stay together in the inner folds.
        sizes : array of shape (n,), optional
            Measured sizes, to use instead of centroid size. Ignored without `use_size`.
        individuals : array of shape (n,), optional
            Repeated digitisations share a value. They stay together, and show the metric what is noise.
        """
        if self.method not in RECIPES:
            raise InputError(f"method must be one of {listed(RECIPES)}, not {self.method!r}.")
        reference = check_landmarks(X, allow_missing=True)
        count = len(reference)
        require_memory(
            _WORKING_COPIES * reference.nbytes, f"Training on {count:,} specimens", "Select fewer of them."
        )
        classes, codes = encode_labels(y, count)
        priors = checked_priors(self.priors, classes, codes)
        measured = checked_sizes(sizes, count) if self.use_size and sizes is not None else None
        if measured is not None:
            refuse_non_sizes(measured)
        if self.use_size:
            refuse_constant_size(reference, measured)
        replicates = None if individuals is None else encode(individuals, count, "individuals")[1]
        units = merged_groups(None if groups is None else encode(groups, count, "groups")[1], replicates)

        # Kept, so that a saved model refits for damaged specimens as this one does.
        seed = _fixed_seed(self.random_state)
        fitted_steps, prepared = steps.fit_steps(self.preparation or [], reference, classes[codes])
        if self.use_size:
            refuse_constant_size(prepared, measured)
        self._approximated = self._approximates(count)
        self._committee = fit_committee(
            self.method,
            Training(preshapes(prepared), self._log_sizes(prepared, measured), codes, replicates),
            units,
            priors,
            approximate=self._approximated,
            seed=seed,
            enough=_HELD_OUT,
        )
        self.classes_ = classes
        self._steps, self._seed = fitted_steps, seed
        self._reference = reference.copy()
        self._codes, self._units, self._replicates, self._sizes = codes, units, replicates, measured
        self._provenance: Provenance | None = None
        return self

    @property
    def reference_(self) -> Array:
        check_is_fitted(self)
        return self._reference

    @property
    def reference_labels_(self) -> Array:
        return np.asarray(self.classes_[self._codes])

    @property
    def metric_(self) -> Array | None:
        check_is_fitted(self)
        return None if self._committee.metric is None else metric_matrix(self._committee.metric)

    def predict(self, X: ArrayLike, sizes: ArrayLike | None = None) -> Array:
        """The likeliest class of each specimen in X, of shape (n, k, d)."""
        probabilities = self.predict_proba(X, sizes)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def predict_proba(self, X: ArrayLike, sizes: ArrayLike | None = None) -> Array:
        """Calibrated probabilities (n, classes). A specimen that cannot be classified is an error."""
        judgement, details = self._judge(X, sizes, nearest=0)
        failed = np.flatnonzero(np.isnan(judgement.typicalities))
        if failed.size:
            raise refusal(Source("X"), Row(failed[0]), f" was {details['note'][failed[0]]}.")
        return judgement.probabilities

    def identify(self, X: ArrayLike, sizes: ArrayLike | None = None, *, nearest: int = 3) -> pd.DataFrame:
        """A verdict for each specimen. One that cannot be classified gets a row that says why.

        Parameters
        ----------
        X : array of shape (n, k, d)
        sizes : array of shape (n,), optional
            Needed if the model was fitted with measured sizes.
        nearest : int
            How many of the nearest reference specimens to find, by plain Procrustes distance.

        Returns
        -------
        pandas.DataFrame
            With the columns label, probability, typicality, verdict, plausible (classes), nearest (rows
            of the training data), landmarks_used, note, and "p(CLASS)" for each class.
        """
        judgement, details = self._judge(X, sizes, nearest)
        del details["distance"]
        table = verdict_table(judgement, self.classes_).assign(**details)
        return with_probabilities(table, judgement, self.classes_)

    def prepare(self, X: ArrayLike) -> Array:
        """X after the fitted preparation, as the classifier sees it. Missing landmarks stay NaN."""
        check_is_fitted(self)
        landmarks = check_landmarks(X, like=self._reference.shape[1:], allow_missing=True)
        return steps.prepared_with_gaps(self._steps, landmarks)

    def describe(self) -> str:
        """Sentences for a paper's methods."""
        check_is_fitted(self)
        size = "log centroid size" if self._sizes is None else "log measured size"
        priors = "equal" if np.ptp(self._committee.priors) == 0 else "unequal"
        sentence = (
            f"Specimens were classified by {f'shape and {size}' if self.use_size else 'shape alone'}, with "
            f"{priors} priors, by {RECIPES[self.method].description}; probabilities were calibrated on "
            "inner folds."
        )
        shares = [f"{name} {share:.0%}" for name, share in self._committee.shares.items()]
        weights = f"In the final model the weights were: {listed(shares)}." * (len(shares) > 1)
        return " ".join(filter(None, [sentence, weights, self._approximation()]))

    def _approximation(self) -> str:
        if self.method == "lda" or not self._approximated:
            return ""
        return (
            f"Kernels were approximated by Nyström's method, as ridge classifiers on up to {CENTRES:,} of "
            f"the {len(self._codes):,} specimens as centres."
        )

    def _approximates(self, count: int) -> bool:
        return count > EXACT_LIMIT if self.approximate is None else bool(self.approximate)

    def _log_sizes(self, prepared: Array, measured: Array | None) -> Array | None:
        return log_sizes(prepared, measured) if self.use_size else None

    def _judge(self, X: ArrayLike, sizes: ArrayLike | None, nearest: int) -> tuple[Judgement, dict[str, Any]]:
        check_is_fitted(self)
        landmarks = as_landmarks(X, like=self._reference.shape[1:])
        measured = self._new_sizes(sizes, len(landmarks))
        kept = landmarks[:, steps.kept_landmarks(self._steps, landmarks.shape[1])]
        used = np.isfinite(kept).all(axis=2).sum(axis=1)
        notes = _obstacles(landmarks, kept, used, measured)
        rows = np.flatnonzero(notes == "")
        notes[rows[used[rows] < kept.shape[1]]] = f"judged without some of its {kept.shape[1]} landmarks"
        used[np.setdiff1d(np.arange(len(used)), rows)] = 0

        judgement = unjudged(len(landmarks), len(self.classes_))
        neighbours: list[tuple[int, ...]] = [()] * len(landmarks)
        distances = np.full(len(landmarks), np.nan)
        reference = cache(partial(steps.DamagedReference, self._steps, self._reference))
        prepared = self.prepare(landmarks[rows]) if rows.size else kept[:0]
        for alike, present in _by_damage(prepared):
            own = np.ascontiguousarray(prepared[alike][:, present])
            committee = self._committee if present.all() else self._refit(reference().keeping(present))
            U, own_sizes = preshapes(own), None if measured is None else measured[rows[alike]]
            for whole, part in zip(
                judgement, committee.judge(U, self._log_sizes(own, own_sizes)), strict=True
            ):
                whole[rows[alike]] = part
            if nearest:
                V = preshapes(reference().keeping(present))
                found = nearest_rows(U, V, nearest)
                distances[rows[alike]] = np.sqrt(paired(U, V[found[:, 0]]))
                for row, indices in zip(rows[alike].tolist(), found.tolist(), strict=True):
                    neighbours[row] = tuple(indices)
        return judgement, {
            "nearest": neighbours,
            "distance": distances,
            "landmarks_used": used,
            "note": notes,
        }

    def _new_sizes(self, sizes: ArrayLike | None, count: int) -> Array | None:
        if self.use_size and (sizes is None) != (self._sizes is None):
            fitted_with = "measured sizes, so it needs" if sizes is None else "centroid size, so it takes no"
            raise InputError(f"The model was fitted with {fitted_with} `sizes` for new specimens.")
        return None if sizes is None or not self.use_size else checked_sizes(sizes, count)

    def _refit(self, reference: Array) -> Committee:
        """A committee for the landmarks that `reference` keeps."""
        rows = np.flatnonzero(has_shape(reference))
        if len(np.unique(self._codes[rows])) < len(self.classes_):
            raise InputError("The landmarks of a damaged specimen coincide in a whole reference class.")
        rows = rows[spread_over_classes(self._codes[rows], EXACT_LIMIT, self._seed)]
        X = reference[rows]
        sizes, replicates, units = (
            None if values is None else values[rows]
            for values in (self._sizes, self._replicates, self._units)
        )
        return fit_committee(
            self.method,
            Training(preshapes(X), self._log_sizes(X, sizes), self._codes[rows], replicates),
            units,
            self._committee.priors,
            approximate=False,
            seed=self._seed,
            enough=_HELD_OUT_IN_REFIT,
        )


def _fixed_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _obstacles(X: Array, kept: Array, used: Array, measured: Array | None) -> Array:
    """Why each specimen cannot be classified, or ""."""
    notes = np.full(len(X), "", dtype=object)
    if measured is not None:
        notes[~is_size(measured)] = "not classified: its size is missing or not positive"
    notes[~has_shape(kept)] = "not classified: all its landmarks coincide"
    for row in np.flatnonzero(used < MIN_LANDMARKS):
        notes[row] = f"not classified: it has {counted(used[row], 'landmark')}, and needs {MIN_LANDMARKS}"
    notes[np.isinf(X).any(axis=(1, 2))] = "not classified: it has infinite coordinates"
    return notes


def _by_damage(X: Array) -> Iterator[tuple[Array, Array]]:
    """For each pattern of missing landmarks, its rows and the mask of the landmarks present."""
    present = ~np.isnan(X[:, :, 0])
    whole = present.all(axis=1)
    if whole.any():
        yield np.flatnonzero(whole), np.ones(X.shape[1], dtype=bool)
    damaged = np.flatnonzero(~whole)
    if damaged.size:
        patterns, which = np.unique(present[damaged], axis=0, return_inverse=True)
        for place in track(range(len(patterns)), len(patterns), "Refitting for damaged specimens"):
            yield damaged[which.ravel() == place], patterns[place]
