"""What later packages use of this one, beyond the names that are public."""

from shapelearn.kernels._checks import check_positive
from shapelearn.kernels._diagnosis import indefiniteness
from shapelearn.kernels._euclidean import squared_euclidean
from shapelearn.kernels._procrustes import Kind, ShapeKernel, fit_kernel
from shapelearn.kernels._radial import RadialKind, radial_kernel

__all__ = [
    "Kind",
    "RadialKind",
    "ShapeKernel",
    "check_positive",
    "fit_kernel",
    "indefiniteness",
    "radial_kernel",
    "squared_euclidean",
]
