"""Procrustes geometry. Everything under a metric Q = A*A is the ordinary geometry of A·x."""
