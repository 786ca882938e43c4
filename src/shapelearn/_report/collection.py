"""The training specimens, made ready once for all the pictures."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from shapelearn._core import Array, Specimens, encode
from shapelearn._geometry import mean_preshape, mean_shape, metric_factor
from shapelearn._report.guides import guide_links
from shapelearn.plots._internal import means_by_class, superimposed, upright_axes

LEAST_SQUARES, LEARNT, RESISTANT = "Least squares", "Learnt metric", "Resistant fit"
_ENOUGH_TO_ORIENT = 500


class Collection:
    def __init__(
        self,
        specimens: Specimens,
        landmark_numbers: Sequence[int],
        labels: ArrayLike,
        groups: ArrayLike | None,
        metric: Array | None,
        seed: int,
    ) -> None:
        self.X = as_seen(specimens.coordinates, specimens)
        if metric is not None and specimens.y_axis == "down":
            metric = metric.conj()  # The same metric, for mirrored specimens.
        count, self.landmarks, self.dimensions = self.X.shape
        self.classes, self.codes = encode(labels, count, "labels")
        self.groups = None if groups is None else encode(groups, count, "groups")[1]
        self.numbers = [int(number) for number in landmark_numbers]
        self.names = specimens.landmark_names or [str(number) for number in self.numbers]
        self.seed = seed
        if self.dimensions == 3:
            self.X = self.X @ upright_axes(mean_shape(self.X[self.sample(_ENOUGH_TO_ORIENT)]))
        self.factor = metric_factor(metric, self.landmarks, self.dimensions)
        self.means = means_by_class(self.X, self.codes)
        self.average = mean_preshape(self.means)
        self.has_wireframe = specimens.wireframe is not None and len(specimens.wireframe) > 0
        self.links = np.asarray(specimens.wireframe) if self.has_wireframe else guide_links(self.average)
        self._fits: dict[tuple[int, ...], dict[str, Array]] = {}

    @cached_property
    def metric_means(self) -> Array:
        return self.means if self.factor is None else means_by_class(self.X, self.codes, self.factor)

    def superimpositions(self, codes: Sequence[int]) -> dict[str, Array]:
        """Those classes' means, under each way of fitting them."""
        rows = list(codes)
        if tuple(rows) not in self._fits:
            fits = {LEAST_SQUARES: superimposed(self.means[rows])}
            if self.factor is not None:
                fits[LEARNT] = superimposed(self.metric_means[rows], self.factor)
            self._fits[tuple(rows)] = fits | {RESISTANT: superimposed(self.means[rows], resistant=True)}
        return self._fits[tuple(rows)]

    def largest_classes(self, most: int) -> list[int]:
        return sorted(np.argsort(-np.bincount(self.codes), kind="stable")[:most].tolist())

    def sample(self, most: int) -> Array:
        """Up to `most` rows, with the classes in proportion. The first is among them, as it sets the pose."""
        order = np.r_[0, 1 + np.random.default_rng(self.seed).permutation(len(self.X) - 1)]
        codes = self.codes[order]
        progress = pd.Series(codes).groupby(codes).cumcount().to_numpy() / np.bincount(codes)[codes]
        return np.sort(order[np.argsort(progress, kind="stable")[:most]])


def as_seen(X: Array, specimens: Specimens) -> Array:
    """With y upwards, so that image coordinates are not drawn as their mirror image."""
    return X * np.array([1, -1]) if specimens.y_axis == "down" else X
