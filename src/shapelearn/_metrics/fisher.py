"""The paper's metric: the Q that maximises between-class over within-class Procrustes scatter."""

import warnings
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from shapelearn._core import (
    Array,
    InputError,
    check_landmarks,
    counted,
    encode_labels,
    one_blas_thread,
    require_memory,
)
from shapelearn._geometry import preshapes, transformed
from shapelearn._metrics.fisher_objective import (
    NO_SCATTER,
    diagonal_objective,
    full_objective,
    limited,
    logarithm_spectrum,
    scatters,
    span,
)
from shapelearn._metrics.learner import MetricLearner

_WAYPOINTS = (10.0, 3.0, 1.0, 0.3, 0.1)
_MOST_ITERATIONS = 1000
_COLLAPSED = 1e8  # A ratio of eigenvalues that is only reached on the way to a singular metric.


class FisherMetric(MetricLearner):
    """Learn the metric Q under which classes lie far apart for their own scatter.

    Minimises log s_W − log s_B + α·(log(tr Q / p) − log det Q / p), where s_W sums the squared Procrustes
    distances under Q from specimens to their class means, and s_B those from class means to the grand mean.

    Parameters
    ----------
    alpha : float
        The penalty α, which pulls Q towards the identity. Zero is the paper's objective, which overfits.
    diagonal : bool
        Whether to learn only a weight per landmark.
    restarts : int
        Random starts to try besides the identity; the best is kept. They matter only at small α.
    max_iter : int
        The most iterations of one L-BFGS run. There is a run for each α on the way down from 10.
    random_state : int or None
        Seed of the restarts.

    Attributes
    ----------
    metric_ : ndarray of shape (k, k)
        Q, with mean eigenvalue 1. A full Q is blind to translation, and in 2D is complex.
    ratio_ : float
        s_B / s_W of the training specimens. It is what was maximised, so it is no evidence of separation.
    n_iter_ : int
        Iterations of the last run.

    Warns
    -----
    sklearn.exceptions.ConvergenceWarning
        If the iterations run out, the search stalls, or Q heads for a singular matrix. `metric_` is still
        a valid metric.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = [[0, 0], [2, 0], [2, 2], [0, 2], [1, 3]] + rng.normal(0, 0.05, (40, 5, 2))
    >>> X[20:, 0, 0] += 0.2  # The classes differ at the first landmark,
    >>> X[:, 4] += rng.normal(0, 0.5, (40, 2))  # and the last is unreliable.
    >>> weights = FisherMetric(diagonal=True).fit(X, [0] * 20 + [1] * 20).metric_.diagonal()
    >>> int(weights.argmax()), int(weights.argmin())
    (0, 4)
    """

    def __init__(
        self,
        alpha: float = 3.0,
        *,
        diagonal: bool = False,
        restarts: int = 0,
        max_iter: int = _MOST_ITERATIONS,
        random_state: int | None = 0,
    ) -> None:
        self.alpha = alpha
        self.diagonal = diagonal
        self.restarts = restarts
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn Q from X, of shape (n, k, d), and the labels y, of shape (n,)."""
        self._check_parameters()
        landmarks = check_landmarks(X)
        search = _Search(landmarks, encode_labels(y, len(landmarks))[1], self.diagonal, self.max_iter)
        start = np.zeros(search.size)
        for waypoint in _WAYPOINTS:
            if waypoint > self.alpha:
                start = search.approach(start, waypoint)
        rng = np.random.default_rng(self.random_state)
        starts = [start, *(search.random_start(rng) for _ in range(self.restarts))]
        results = (search.finish(search.approach(start, self.alpha), self.alpha) for start in starts)
        best = min(results, key=lambda result: (_is_steep(result, self.alpha), result.fun))
        self.metric_ = search.metric(best, self.alpha)
        self.ratio_ = float(np.exp(-search.objective(best.x, search.X, search.counts, 0)[0]))
        self.n_iter_ = int(best.nit)
        self._dimensions = landmarks.shape[2]
        return self

    def _check_parameters(self) -> None:
        if not (isinstance(self.alpha, Real) and 0 <= self.alpha < np.inf):
            raise InputError(f"alpha must be a finite number, zero or more, not {self.alpha!r}.")
        for name, value, least in (("restarts", self.restarts, 0), ("max_iter", self.max_iter, 1)):
            if not (isinstance(value, Integral) and value >= least):
                raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def fisher_path(
    X: Array, codes: Array, alphas: Iterable[float], *, diagonal: bool = False
) -> Iterator[Array]:
    """The metric (k, k) for each α, each started from the one before: give the largest first."""
    search = _Search(X, codes, diagonal, _MOST_ITERATIONS)
    start = np.zeros(search.size)
    for alpha in alphas:
        start = search.approach(start, alpha)
        yield search.metric(search.finish(start, alpha), alpha)


class _Search:
    """The specimens as the objective takes them, and the way from its parameters back to a k × k matrix."""

    def __init__(self, X: Array, codes: Array, diagonal: bool, max_iter: int) -> None:
        count, landmarks, dimensions = X.shape
        spanned = min(landmarks - 1, count if dimensions == 2 else 3 * count)
        self.size = landmarks if diagonal else spanned**2
        require_memory(
            64.0 * landmarks**2 + 400.0 * self.size,
            f"A Fisher metric for {landmarks:,} landmarks",
            "Select fewer landmarks.",
        )
        self.diagonal, self.max_iter = diagonal, max_iter
        self.objective = diagonal_objective if diagonal else full_objective
        self.counts = np.unique(codes, return_counts=True)[1]
        U = preshapes(X)[np.argsort(codes, kind="stable")]
        self.basis = span(U) if spanned < landmarks - 1 else helmert(landmarks)
        reduced = transformed(U, self.basis)
        _check_scatters(reduced, self.counts)
        self.X = U if diagonal else reduced

    def random_start(self, rng: np.random.Generator) -> Array:
        """Parameters whose log-eigenvalues have a spread of about 2."""
        return np.asarray(rng.normal(0, 2 if self.diagonal else 2 / self.size**0.25, self.size))

    def approach(self, start: Array, alpha: float) -> Array:
        """Get near an optimum on the cheaper objective, which has no false optima to fall into on the way."""
        return np.asarray(self._descend(start, alpha, exact=False, tolerance=1e-3).x)

    def finish(self, start: Array, alpha: float) -> Any:
        return self._descend(start, alpha, exact=True, tolerance=1e-5)

    def _descend(self, start: Array, alpha: float, *, exact: bool, tolerance: float) -> Any:
        with one_blas_thread():  # On matrices this small, threads only wait for each other.
            return minimize(
                self.objective,
                start,
                args=(self.X, self.counts, alpha, exact),
                jac=True,
                method="L-BFGS-B",
                options={"maxiter": self.max_iter, "ftol": tolerance**2, "gtol": tolerance},
            )

    def metric(self, result: Any, alpha: float) -> Array:
        raw, vectors = (result.x, None) if self.diagonal else logarithm_spectrum(result.x, *self.X.shape[1:])
        values = np.exp(limited(raw)[0])
        values /= values.mean()
        _warn_if_unsettled(result, values.max() / values.min(), alpha)
        if vectors is None:
            return np.diag(values)
        # Directions that no specimen spans keep the mean eigenvalue, which is where the penalty is least.
        directions = self.basis.conj().T @ vectors
        landmarks = len(directions)
        Q = np.eye(landmarks) - 1 / landmarks + directions * (values - 1) @ directions.conj().T
        return np.asarray((Q + Q.conj().T) / 2)


def _check_scatters(U: Array, counts: Array) -> None:
    within, between = scatters(U, counts)
    if within < NO_SCATTER * len(U):
        raise InputError(
            "There is no scatter within classes to learn a metric from: "
            "some class needs two specimens of different shape."
        )
    if between < 1e-20 * len(U):
        raise InputError("All classes have the same mean shape, so there is no difference to learn from.")


def _is_steep(result: Any, alpha: float) -> bool:
    return bool(np.abs(result.jac).max() > 1e-3 * (1 + alpha))


def _warn_if_unsettled(result: Any, condition: float, alpha: float) -> None:
    if condition > _COLLAPSED:
        problem = (
            f"it heads for a singular matrix, with eigenvalues {condition:.0e} times apart. Raise alpha."
        )
    elif result.status == 1:
        problem = f"it still moved after {counted(result.nit, 'iteration')}. Raise alpha or max_iter."
    elif _is_steep(result, alpha):
        # The optimiser calls this success. It happens where a mean flips between two equally good shapes.
        problem = "it spreads the specimens so far that they have no clear mean. Raise alpha."
    else:
        return
    message = f"The Fisher metric did not converge at alpha={alpha:g}: {problem}"
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
