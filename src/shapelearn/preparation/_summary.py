"""A data set and its findings, in a few lines."""

from collections import Counter

import numpy as np

from shapelearn._core import Specimens, counted, listed, scale_status, text_column
from shapelearn._geometry import centred, norms, present
from shapelearn.preparation._reference import blanked

_SCALES = {
    "scaled": "The file's scales are applied.",
    "unscaled": "The file gives no scale.",
    "partial": "Only some specimens have a scale, so none is applied.",
    "unstated": "The format states no scale.",
}


def summarize(specimens: Specimens, *, label: str | None = None) -> list[str]:
    """Sentences on the counts, gaps, sizes, curves, columns and classes."""
    count, landmarks, dimensions = specimens.coordinates.shape
    X = blanked(specimens.coordinates)
    has = present(X)
    complete = has.all(axis=1)
    contents = f"{counted(count, 'specimen')}, {counted(landmarks, 'landmark')} in {dimensions}D"
    if specimens.outline:
        contents = f"{counted(int(complete.sum()), 'closed outline')}, each resampled to {landmarks} points"
    lines = [f"{specimens.source}: {contents}."]
    if not specimens.outline and (damaged := int((~complete).sum())):
        lines.append(f"Missing: {counted(int((~has).sum()), 'landmark')} in {counted(damaged, 'specimen')}.")
    if landmarks and complete.any():
        low, middle, high = np.quantile(norms(centred(X[complete])), [0, 0.5, 1])
        scales = _SCALES[scale_status(specimens)]
        lines.append(f"Centroid size: {low:.4g} to {high:.4g}, median {middle:.4g}. {scales}")
    if not specimens.outline and (curves := max(map(len, specimens.curves or []), default=0)):
        lines.append(f"Traced curves: up to {curves} a specimen; --curve-points turns them into landmarks.")
    if len(specimens.table.columns):
        lines.append(f"Columns: {listed(specimens.table.columns, 20)}.")
    if label is not None:
        classes = Counter(name for name in text_column(specimens, label) if name)
        sizes = listed((f"{name} ({size:,})" for name, size in sorted(classes.items())), 12)
        lines.append(
            f"{counted(len(classes), 'class', 'classes')} in {label!r}{': ' * bool(classes)}{sizes}."
        )
    return lines
