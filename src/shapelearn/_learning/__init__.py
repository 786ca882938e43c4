"""Metric learners and classifiers."""
