"""Fitted classifiers that give a score per class, and the spaces in which they measure distances."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from shapelearn._core import Array
from shapelearn._geometry import flat, pairwise, tangent_vectors
from shapelearn._learning.spans import log_spans
from shapelearn._learning.svm import SupportVectorMachine
from shapelearn._metrics import mapped_preshapes
from shapelearn._statistics import Shrunk, Whitener

KernelKind: TypeAlias = Literal["gaussian", "laplacian", "cauchy"]

_SOFTNESS = 0.1


class Shapes(NamedTuple):
    """Specimens in both forms that members use."""

    preshapes: Array  # (n, k, d)
    features: Array  # (n, k·d) tangent coordinates, then log size if size is used


def shapes_at(pole: Array, U: Array, log_sizes: Array | None) -> Shapes:
    tangent = flat(tangent_vectors(U, pole))
    return Shapes(U, tangent if log_sizes is None else np.column_stack([tangent, log_sizes]))


class Points(NamedTuple):
    """Specimens in a space. The squared distance is the sum over the parts that are there."""

    preshapes: Array | None
    vectors: Array | None

    def take(self, rows: Array | slice) -> "Points":
        return Points(*(None if part is None else part[rows] for part in self))


def squared_euclidean(first: Array, second: Array) -> Array:
    centre = second.mean(axis=0)  # Far from the origin, the expansion would lose digits.
    first, second = first - centre, second - centre
    squared = first @ (-2 * second).T
    squared += np.einsum("ij,ij->i", first, first)[:, None]
    squared += np.einsum("ij,ij->i", second, second)
    return np.asarray(np.maximum(squared, 0, out=squared))


def squared_distances(first: Points, second: Points) -> Array:
    vectors = None
    if first.vectors is not None and second.vectors is not None:
        vectors = squared_euclidean(first.vectors, second.vectors)
        if first is second:
            np.fill_diagonal(vectors, 0)
    if first.preshapes is None:
        assert vectors is not None
        return vectors
    squared = pairwise(first.preshapes, None if first is second else second.preshapes)
    return squared if vectors is None else np.add(squared, vectors, out=squared)


@dataclass(frozen=True, eq=False)
class ProcrustesSpace:
    """Procrustes distances under a landmark metric; with a pole, distances in its tangent plane."""

    factor: Shrunk | None
    pole: Array | None
    size_weight: float

    def points(self, shapes: Shapes) -> Points:
        U = shapes.preshapes if self.factor is None else mapped_preshapes(shapes.preshapes, self.factor)
        sizes = self.size_weight * shapes.features[:, U[0].size :]
        if self.pole is None:
            return Points(U, sizes if sizes.size else None)
        return Points(None, np.hstack([flat(tangent_vectors(U, self.pole)), sizes]))


@dataclass(frozen=True, eq=False)
class WhitenedSpace:
    """Mahalanobis distances between tangent coordinates, which tell directions at a landmark apart."""

    whitener: Whitener

    def points(self, shapes: Shapes) -> Points:
        return Points(None, self.whitener.apply(shapes.features))


@dataclass(frozen=True, eq=False)
class SpanSpace:
    """Mahalanobis distances between the log distances of pairs of landmarks."""

    pairs: Array
    whitener: Whitener

    def points(self, shapes: Shapes) -> Points:
        return Points(None, self.whitener.apply(span_features(shapes, self.pairs)))


def span_features(shapes: Shapes, pairs: Array) -> Array:
    spans, sizes = log_spans(shapes.preshapes, pairs), shapes.features[:, shapes.preshapes[0].size :]
    return np.hstack([spans, sizes]) if sizes.size else spans


Space: TypeAlias = ProcrustesSpace | WhitenedSpace | SpanSpace


@dataclass(frozen=True, eq=False)
class Kernel:
    """exp(−γ·d²), exp(−√(γ·d²)) or 1 / (1 + γ·d²)."""

    kind: KernelKind
    gamma: float

    def of(self, squared: Array) -> Array:
        if self.kind == "cauchy":
            sums = squared + 1 / self.gamma
            return np.asarray(np.divide(1 / self.gamma, sums, out=sums))
        if self.kind == "gaussian":
            exponent = squared * -self.gamma
        else:
            exponent = np.sqrt(squared)
            exponent *= -np.sqrt(self.gamma)
        return np.asarray(np.exp(exponent, out=exponent))


@dataclass(frozen=True, eq=False)
class Linear:
    """A score per class, linear in its input."""

    coefficients: Array  # (inputs, classes)
    intercepts: Array

    def scores(self, rows: Array) -> Array:
        return np.asarray(rows @ self.coefficients + self.intercepts)


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Linear discriminant analysis of the features."""

    machine: Linear

    def scores(self, shapes: Shapes) -> list[Array]:
        return [self.machine.scores(shapes.features)]


@dataclass(frozen=True, eq=False)
class KernelMachines:
    """Machines that share a space and its centres, so that distances are computed once."""

    space: Space
    centre_preshapes: Array | None
    centre_vectors: Array | None
    kernels: list[Kernel]
    machines: list[Linear | SupportVectorMachine]

    def scores(self, shapes: Shapes) -> list[Array]:
        centres = Points(self.centre_preshapes, self.centre_vectors)
        squared = squared_distances(self.space.points(shapes), centres)
        return [
            _as_evidence(machine.scores(kernel.of(squared)))
            if isinstance(machine, Linear)
            else machine.scores(kernel.of(squared[:, machine.support]))
            for kernel, machine in zip(self.kernels, self.machines, strict=True)
        ]


def _as_evidence(fitted: Array) -> Array:
    """Ridge regression estimates probabilities but strays below 0: hence the log of a soft floor."""
    return np.asarray(np.log(np.logaddexp(0, np.maximum(fitted / _SOFTNESS, -100))))


Member: TypeAlias = Discriminant | KernelMachines
