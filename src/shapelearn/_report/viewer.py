"""What the page's script needs to draw, and turn, any two class means."""

from collections.abc import Sequence
from typing import Any

from shapelearn._report.collection import LEAST_SQUARES, Collection
from shapelearn._report.shape_figures import magnification
from shapelearn.plots._internal import MOST_NAMED_CLASSES

_MOST_COORDINATES = 60_000  # For each way of fitting.


def viewer_data(data: Collection, pair: Sequence[int]) -> dict[str, Any]:
    """`pair` are the classes that show first."""
    room = min(MOST_NAMED_CLASSES, _MOST_COORDINATES // data.average.size)
    codes = sorted({*data.largest_classes(room), *pair})
    fits = data.superimpositions(codes)
    shown = [codes.index(code) for code in pair]
    return {
        "classes": [str(name) for name in data.classes[codes]],
        "shown": shown,
        "fits": [{"name": name, "means": means.round(6).tolist()} for name, means in fits.items()],
        "links": data.links.tolist(),
        "names": data.names,
        "magnify": magnification(fits[LEAST_SQUARES][shown]),
    }
