"""Fitting members to one training set."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapelearn._core import Array, require_memory
from shapelearn._geometry import mean_preshape
from shapelearn._learning.members import (
    Discriminant,
    Kernel,
    KernelKind,
    KernelMachines,
    Linear,
    ProcrustesSpace,
    Shapes,
    Space,
    SpanSpace,
    shapes_at,
    span_features,
    squared_distances,
)
from shapelearn._learning.ridge import exact_ridge, nystrom_ridges
from shapelearn._learning.spans import spanning_pairs
from shapelearn._learning.svm import SupportVectorMachine, feature_variance, fit_svm
from shapelearn._metrics import mapped_preshapes
from shapelearn._statistics import (
    Covariance,
    Shrunk,
    Target,
    Targets,
    Whitener,
    means_by_code,
    residuals_by_code,
    with_digitising_noise,
)

EXACT_LIMIT = 4000  # Specimens. Beyond it, kernels are approximated.
CENTRES = 1500
_ENOUGH_FOR_COVARIANCE = 10_000
_SIZE_SHARE = 0.25  # Of the shapes' variance, which log size gets in a Procrustes kernel.


class Training(NamedTuple):
    """Prepared, complete specimens. The codes 0, 1, ... all occur."""

    preshapes: Array
    log_sizes: Array | None
    codes: Array
    individuals: Array | None

    def take(self, rows: Array) -> "Training":
        return Training._make(None if part is None else part[rows] for part in self)


class Setting(NamedTuple):
    kind: KernelKind
    gamma: float  # Relative to the mean squared distance.
    ridge: float  # For a support vector machine, 1 / C.


def spread_over_classes(codes: Array, count: int, seed: int | None) -> Array:
    """Up to `count` random rows, in order, taken from the classes in turn."""
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    rank_in_class = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return np.sort(order[np.argsort(rank_in_class, kind="stable")[:count]])


class Workshop:
    """Fits members to one training set, computing once what they share."""

    def __init__(self, training: Training, *, approximate: bool, seed: int | None) -> None:
        self.training, self.approximate, self.seed = training, approximate, seed
        self.codes = training.codes
        self.pole = mean_preshape(training.preshapes)
        self.shapes = shapes_at(self.pole, training.preshapes, training.log_sizes)
        self.means = means_by_code(self.shapes.features, self.codes)
        self.residuals = with_digitising_noise(
            self.shapes.features - self.means[self.codes], training.individuals
        )
        self.targets = Targets(self.residuals, self.pole, self.shapes.features.var(axis=0))

    @cached_property
    def tapered(self) -> Covariance:
        return Covariance(self.residuals, self.targets.local(0))

    def discriminant(self, whitener: Whitener) -> Discriminant:
        centre = self.means.mean(axis=0)
        whitened = whitener.apply(self.means - centre)
        coefficients = whitener.transposed(whitened).T
        return Discriminant(Linear(coefficients, -centre @ coefficients - np.sum(whitened**2, axis=1) / 2))

    def procrustes_space(self, factor: Shrunk | None) -> ProcrustesSpace:
        U, log_sizes = self.training.preshapes, self.training.log_sizes
        pole = self.pole if factor is None else mapped_preshapes(self.pole[None], factor)[0]
        weight = 0.0
        if log_sizes is not None and log_sizes.var() > 0:
            spread = shapes_at(pole, U if factor is None else mapped_preshapes(U, factor), None).features
            weight = float(np.sqrt(_SIZE_SHARE * max(spread.var(axis=0).sum(), 1e-12) / log_sizes.var()))
        # In 3D a Gaussian of the Procrustes distance is not positive definite; in the tangent plane it is.
        return ProcrustesSpace(factor, pole if U.shape[2] == 3 else None, weight)

    def span_space(self, shrinkage: float) -> SpanSpace:
        pairs = spanning_pairs(self.pole)
        rows = spread_over_classes(self.codes, _ENOUGH_FOR_COVARIANCE, self.seed)
        _, _, codes, individuals = self.training.take(rows)
        spans = span_features(Shapes(*(part[rows] for part in self.shapes)), pairs)
        residuals = with_digitising_noise(residuals_by_code(spans, codes), individuals)
        variances = np.mean(residuals**2, axis=0)
        scales = 1 / np.sqrt(
            np.maximum(variances, 1e-6 * spans.var(axis=0)) + 1e-6 * variances.mean() + 1e-20
        )
        return SpanSpace(pairs, Covariance(residuals, Target([], [], scales)).whitener(shrinkage))

    def kernel_machines(
        self, space: Space, settings: Sequence[Setting], *, support_vectors: bool = False
    ) -> KernelMachines:
        points = centres = space.points(self.shapes)
        count = len(self.codes)
        if self.approximate:
            centres = points.take(spread_over_classes(self.codes, CENTRES, self.seed))
        else:
            require_memory(32.0 * count**2, f"An exact kernel on {count:,} specimens", "Approximate it.")
        squared = squared_distances(centres, centres)
        scale = float(squared.mean()) or 1.0
        kernels = [Kernel(setting.kind, setting.gamma / scale) for setting in settings]

        def to_centres(rows: slice) -> Iterator[Array]:
            block = squared_distances(points.take(rows), centres)
            return (kernel.of(block) for kernel in kernels)

        def exact(K: Array, ridge: float) -> Linear | SupportVectorMachine:
            if support_vectors:
                return fit_svm(K, self.codes, 1 / (ridge * max(feature_variance(K), 1e-6)))
            return Linear(*exact_ridge(K, self.codes, ridge))

        grams, ridges = (kernel.of(squared) for kernel in kernels), [setting.ridge for setting in settings]
        machines: list[Linear | SupportVectorMachine]
        if self.approximate:
            machines = [Linear(*fit) for fit in nystrom_ridges(to_centres, list(grams), self.codes, ridges)]
        else:
            machines = list(map(exact, grams, ridges))
        return KernelMachines(space, *centres, kernels, machines)
