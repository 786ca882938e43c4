"""Pictures of shapes and of classifiers.

Each plot takes Matplotlib axes as `ax` and returns them; without `ax` it opens a pyplot figure. 3D landmarks
are drawn in space on axes with `projection="3d"`, and on flat axes as two views, one above the other.
"""

from shapelearn.plots._landmarks import discriminative_landmarks, landmark_weights
from shapelearn.plots._ordinations import Ordination, canonical_variates, principal_components
from shapelearn.plots._performance import calibration, confusion_matrix
from shapelearn.plots._scores import scores, shape_change
from shapelearn.plots._superimpositions import aligned_specimens, class_means, deformation_grid

__all__ = [
    "Ordination",
    "aligned_specimens",
    "calibration",
    "canonical_variates",
    "class_means",
    "confusion_matrix",
    "deformation_grid",
    "discriminative_landmarks",
    "landmark_weights",
    "principal_components",
    "scores",
    "shape_change",
]
