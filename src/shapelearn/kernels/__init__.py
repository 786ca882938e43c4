"""Kernels and distances, of shapes or of anything else."""
