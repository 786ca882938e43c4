"""Folds and scores, for inner tuning and outer evaluation alike."""
