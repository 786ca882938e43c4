"""Tangent coordinates."""

from shapelearn._core import Array
from shapelearn._geometry.rotations import rotated_onto


def tangent_vectors(U: Array, pole: Array, *, reflect: bool = False) -> Array:
    """Preshapes (n, k, d) turned onto the pole and projected on its tangent plane.

    A vector's length is the full Procrustes distance to the pole.
    """
    turned, cosines = rotated_onto(U, pole, reflect=reflect)
    turned -= cosines[:, None, None] * pole
    return turned
