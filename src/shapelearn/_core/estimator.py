"""What every estimator here has in common."""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags


class LandmarkEstimator(BaseEstimator):
    """Base of the estimators whose X has the shape (n, k, d)."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
