"""Tracing the one object in an image."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapelearn._core import UNTRACED_COLUMN, Array, InputError, option
from shapelearn._io.batch import Batch, batch_of, text_table
from shapelearn._io.options import Options
from shapelearn._io.outlines.images import UnusableImageError, border_of, grey_levels

_WORKING_PIXELS = 16_000_000
_LEAST_CONTRAST = 4.0  # In standard deviations within the two tones. Noise alone gives 2.7, a gradient 3.5.
_LEAST_AREA = 30  # Pixels.
_SPECK = 0.05  # Of the largest object's area. Smaller ones are dust, labels or scale bars.
_CROPPED_CONTACT = 0.3  # Of a side. Cropped to its bounding box, a disc 25 pixels wide touches so much.
_MOST_POINTS = 512


def read_silhouette(path: Path, options: Options) -> Iterator[Batch]:
    if not options.outline:
        raise InputError(f"{path}: is an image. To trace its silhouette, give {option('outline', True)}.")
    table, curves = {"image": [str(path)]}, []
    try:
        levels, factor = grey_levels(path, _WORKING_PIXELS)
        curves = [(_contour(*_only_object(_foreground(levels))) + 0.5) * factor - 0.5]
    except UnusableImageError as reason:
        table[UNTRACED_COLUMN] = [str(reason)]
    yield batch_of(path, np.empty((1, 0, 2)), table=text_table(table), curves=[curves], y_axis="down")


def _foreground(levels: Array) -> Array:
    """The pixels beyond Otsu's (1979) threshold, on the other side from most of the border."""
    if not np.isfinite(levels).all():
        raise UnusableImageError("has pixels that are not numbers")
    if levels.min() == levels.max():
        raise UnusableImageError("shows no object")
    counts, edges = np.histogram(levels, 256, (float(levels.min()), float(levels.max())))
    shares, tones = counts / levels.size, np.arange(256.0)
    tones -= shares @ tones
    below = np.cumsum(shares)[:-1]
    between = np.cumsum(shares * tones)[:-1] ** 2 / (below * (1 - below))
    best = int(np.median(np.flatnonzero(between == between.max())))
    squared_contrast = between[best] / (below[best] * (1 - below[best]))
    if squared_contrast < _LEAST_CONTRAST**2 * (shares @ tones**2 - between[best]):
        raise UnusableImageError("shows no object that stands out from its background")
    light = levels >= edges[best + 1]
    return np.asarray(~light if border_of(light).mean() > 0.5 else light)


def _only_object(foreground: Array) -> tuple[Array, Array]:
    """The object's mask within its bounding box, with any holes filled; and the x and y of that box."""
    from scipy import ndimage

    regions = ndimage.label(np.pad(~foreground, 1, constant_values=True))[0]
    regions = ndimage.label(regions[1:-1, 1:-1] != regions[0, 0], np.ones((3, 3)))[0]
    areas = np.bincount(regions.ravel())[1:]
    if areas.max(initial=0) < _LEAST_AREA:
        raise UnusableImageError("shows no object, only specks")
    if (count := np.count_nonzero(areas >= max(_SPECK * areas.max(), _LEAST_AREA))) > 1:
        raise UnusableImageError(f"shows several objects ({count:,})")
    mask = regions == areas.argmax() + 1
    contacts = [side.mean() for side in (mask[0], mask[-1], mask[:, 0], mask[:, -1])]
    # An image that was cropped to its object is touched lightly on every side.
    if max(contacts) > (_CROPPED_CONTACT if all(contacts) else 0):
        raise UnusableImageError("shows an object that is cut by the edge")
    rows, columns = ndimage.find_objects(mask.view(np.uint8))[0]
    return mask[rows, columns], np.array([columns.start, rows.start])


def _contour(mask: Array, corner: Array) -> Array:
    """In pixels from the centre of the first, smoothed so that their steps do not lengthen it."""
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter1d

    # Just under a half, so that pixels which meet at a corner stay joined.
    lines = contour_generator(z=np.pad(mask, 1).astype(float), line_type="Separate").lines(0.499)
    line = max((np.asarray(line) for line in lines), key=len)[:-1]
    stride = -(-len(line) // _MOST_POINTS)
    smooth = gaussian_filter1d(line, max(1, stride / 2), axis=0, mode="wrap")
    return np.asarray(smooth[::stride] + corner - 1)
