"""What `train` knows about a model's reference specimens, beyond their coordinates."""

from dataclasses import dataclass

from shapelearn._core import Array, ScaleStatus


@dataclass(frozen=True, eq=False)
class Provenance:
    ids: list[str]
    landmark_names: list[str] | None
    fixed_landmarks: int  # Those that come before the points of resampled curves.
    wireframe: Array | None
    scale: ScaleStatus
    y_axis: str | None
    group_column: str | None
    size_column: str | None
    curves: list[list[int]] | None  # How traced curves became landmarks, or None.
