"""What later packages use of this one, beyond the names that are public."""

from shapelearn.plots._landmarks import draw_discs, metric_weights, separation_lost
from shapelearn.plots._performance import MOST_ROWS, ROOMY, confusion_shares
from shapelearn.plots._scores import MOST_NAMED_CLASSES, axis_ends
from shapelearn.plots._stage import upright_axes
from shapelearn.plots._style import COLOURS, FEW_CLASSES, GREY, literally, open_frame, printable
from shapelearn.plots._superimpositions import draw_means, draw_specimens, means_by_class, superimposed

__all__ = [
    "COLOURS",
    "FEW_CLASSES",
    "GREY",
    "MOST_NAMED_CLASSES",
    "MOST_ROWS",
    "ROOMY",
    "axis_ends",
    "confusion_shares",
    "draw_discs",
    "draw_means",
    "draw_specimens",
    "literally",
    "means_by_class",
    "metric_weights",
    "open_frame",
    "printable",
    "separation_lost",
    "superimposed",
    "upright_axes",
]
