"""Which members each method fits, and with what settings. One set of settings serves all data."""

from collections.abc import Callable
from typing import NamedTuple

from shapelearn._learning.members import Member, WhitenedSpace
from shapelearn._learning.workshop import EXACT_LIMIT, Setting, Workshop, spread_over_classes
from shapelearn._metrics import fisher_path, low_rank_factor, whitening_map
from shapelearn._statistics import Covariance, Shrunk

_FISHER_ALPHA = 3.0
_LUCK = 10.0  # Held-out log loss that a kernel must make up, since on few specimens it often wins by luck.


class Part(NamedTuple):
    """A member, made from the workshop and the method's metric; and a handicap for each of its scores."""

    name: str
    make: Callable[[Workshop, Shrunk | None], Member]
    handicaps: tuple[float, ...] = (0,)


class Recipe(NamedTuple):
    metric: Callable[[Workshop], Shrunk | None]
    parts: list[Part]
    description: str


def _whitening_metric(workshop: Workshop) -> Shrunk:
    U, _, codes, individuals = workshop.training
    return whitening_map(U, codes, individuals)


def _fisher_metric(workshop: Workshop) -> Shrunk | None:
    sample = workshop.training.take(spread_over_classes(workshop.codes, EXACT_LIMIT, workshop.seed))
    if len(sample.codes) == sample.codes.max() + 1:  # One specimen per class shows no scatter to learn from.
        return None
    return low_rank_factor(next(fisher_path(sample.preshapes, sample.codes, [_FISHER_ALPHA])))


def _no_metric(workshop: Workshop) -> None:
    return None


def _tapered_lda(workshop: Workshop, metric: Shrunk | None) -> Member:
    return workshop.discriminant(workshop.tapered.whitener())


def _smooth_lda(workshop: Workshop, metric: Shrunk | None) -> Member:
    return workshop.discriminant(Covariance(workshop.residuals, workshop.targets.local(0.5)).whitener(0.9))


def _plain_lda(workshop: Workshop, metric: Shrunk | None) -> Member:
    return workshop.discriminant(Covariance(workshop.residuals, workshop.targets.isotropic()).whitener())


def _tangent_kernel(workshop: Workshop, metric: Shrunk | None) -> Member:
    space = WhitenedSpace(workshop.tapered.whitener(0.4))
    return workshop.kernel_machines(space, [Setting("laplacian", 1, 0.1)])


def _span_kernel(workshop: Workshop, metric: Shrunk | None) -> Member:
    return workshop.kernel_machines(workshop.span_space(0.3), [Setting("cauchy", 2, 0.15)])


def _procrustes_kernels(*grid: tuple[float, float], handicap: float = 0, svm: bool = False) -> Part:
    def make(workshop: Workshop, metric: Shrunk | None) -> Member:
        settings = [Setting("gaussian", gamma, ridge) for gamma, ridge in grid]
        return workshop.kernel_machines(workshop.procrustes_space(metric), settings, support_vectors=svm)

    return Part("Procrustes kernel", make, (handicap,) * len(grid))


RECIPES = {
    "ensemble": Recipe(
        _whitening_metric,
        [
            Part("tapered discriminant", _tapered_lda),
            Part("smoothed discriminant", _smooth_lda),
            _procrustes_kernels((2, 0.1), handicap=_LUCK),
            Part("tangent kernel", _tangent_kernel, (_LUCK,)),
            Part("log-distance kernel", _span_kernel, (_LUCK,)),
        ],
        "a weighted average of two linear discriminants, whose covariance was shrunk towards a spatially "
        "tapered one, and three kernel ridge classifiers: under a learnt Procrustes metric, and under "
        "Mahalanobis distances between tangent coordinates and between log inter-landmark distances",
    ),
    "paper": Recipe(
        _fisher_metric,
        [_procrustes_kernels((0.25, 2), (0.25, 0.2), (1.5, 2), (1.5, 0.2), svm=True)],
        "a weighted average of support vector machines with the Procrustes kernel under the Fisher metric "
        "of Gill, Ritov and Dror",
    ),
    "procrustes": Recipe(
        _no_metric,
        [_procrustes_kernels((0.3, 2), (0.3, 0.1), (2, 0.1))],
        "a weighted average of kernel ridge classifiers with the plain Procrustes kernel",
    ),
    "lda": Recipe(
        _no_metric,
        [Part("discriminant", _plain_lda)],
        "linear discriminant analysis of tangent coordinates, with Ledoit-Wolf shrinkage",
    ),
}
