"""Linear statistics of shapes, for the class distances and the ranking of landmarks."""

import numpy as np

from shapelearn._core import Array
from shapelearn._geometry import flat, mean_preshape, tangent_vectors
from shapelearn._statistics.codes import means_by_code
from shapelearn._statistics.folds import cells


def shape_dimensions(landmarks: int, dimensions: int) -> int:
    return dimensions * landmarks - (4 if dimensions == 2 else 7)


def tangent_coordinates(U: Array) -> tuple[Array, Array]:
    """Flat tangent coordinates of preshapes, and the mean at which they are taken."""
    pole = mean_preshape(U)
    return flat(tangent_vectors(U, pole)), pole


def residuals_from_means(points: Array, codes: Array, units: Array) -> tuple[Array, Array, int]:
    """The class means, the residuals, and how many of those are independent."""
    means = means_by_code(points, codes)
    return means, points - means[codes], len(cells(codes, units)[0]) - len(means)


def shrunk_variances(variances: Array, dimensions: int, independent: int) -> tuple[Array, float]:
    """Eigenvalues of a covariance drawn towards their mean, and by what share of the way.

    This is Chen's oracle approximating shrinkage (OAS). Unlike scikit-learn's, it takes the number of
    independent observations, and zero eigenvalues may be left out.
    """
    trace, squares = variances.sum(), np.square(variances).sum()
    spread = (independent + 1) * (squares - trace**2 / dimensions)
    share = (squares + trace**2) / max(spread, squares + trace**2)
    return np.asarray((1 - share) * variances + share * trace / dimensions), float(share)
