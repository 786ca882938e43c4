"""What the metric learners have in common."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from shapelearn._core import Array, LandmarkEstimator, check_landmarks
from shapelearn._geometry import centred, metric_factor, transformed


class MetricLearner(TransformerMixin, LandmarkEstimator):
    """`fit` sets `metric_` and `_dimensions`."""

    metric_: Array
    _dimensions: int

    def transform(self, X: ArrayLike) -> Array:
        """Configurations (n, k, d) whose ordinary Procrustes distances are those of X under Q."""
        check_is_fitted(self)
        shape = (len(self.metric_), self._dimensions)
        factor = metric_factor(self.metric_, *shape)
        # Of all factors of Q, the Hermitian one gives centred images, which a later centring leaves alone.
        _, values, rows = np.linalg.svd(np.asarray(factor), full_matrices=False)
        return transformed(centred(check_landmarks(X, like=shape)), rows.conj().T * values @ rows)
