"""Linear statistics of shapes, for the class distances and the ranking of landmarks."""

import numpy as np
from scipy.sparse import csr_array

from shapelearn._geometry.means import mean_preshape
from shapelearn._geometry.preshapes import flat
from shapelearn._geometry.tangent import tangent_vectors
from shapelearn._types import Array


def shape_dimensions(landmarks: int, dimensions: int) -> int:
    return dimensions * landmarks - (4 if dimensions == 2 else 7)


def tangent_coordinates(U: Array) -> tuple[Array, Array]:
    """Flat tangent coordinates of preshapes, and the mean at which they are taken."""
    pole = mean_preshape(U)
    return flat(tangent_vectors(U, pole)), pole


def sums_by(codes: Array, points: Array) -> Array:
    return np.asarray(csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) @ points)


def shrunk_variances(variances: Array, dimensions: int, independent: int) -> Array:
    """Eigenvalues of a covariance, drawn to their mean by Chen's oracle approximating shrinkage (OAS).

    Unlike scikit-learn's, it takes the number of independent observations, and zeros may be left out.
    """
    trace, squares = variances.sum(), np.square(variances).sum()
    spread = (independent + 1) * (squares - trace**2 / dimensions)
    share = (squares + trace**2) / max(spread, squares + trace**2)
    return np.asarray((1 - share) * variances + share * trace / dimensions)
