"""Kernels and distances, of shapes or of anything else."""

from shapelearn.kernels._conversions import (
    distances_from_kernel,
    kernel_from_conditional,
    kernel_from_distances,
    power_kernel,
)
from shapelearn.kernels._diagnosis import (
    Diagnosis,
    diagnose_distances,
    diagnose_kernel,
    is_conditionally_positive_definite,
    is_positive_definite,
)
from shapelearn.kernels._embedding import KernelEmbedding

__all__ = [
    "Diagnosis",
    "KernelEmbedding",
    "diagnose_distances",
    "diagnose_kernel",
    "distances_from_kernel",
    "is_conditionally_positive_definite",
    "is_positive_definite",
    "kernel_from_conditional",
    "kernel_from_distances",
    "power_kernel",
]
