"""What later packages use of this one, beyond the names that are public."""

from shapelearn.plots._clouds import CROWDED
from shapelearn.plots._landmarks import draw_discs
from shapelearn.plots._matrices import ROOMY, draw_matrix
from shapelearn.plots._palette import COLOURS, FEW_CLASSES, GREY, MOST_NAMED_CLASSES
from shapelearn.plots._scores import axis_ends, draw_change
from shapelearn.plots._stage import OUTLINE, check_wireframe, upright_axes
from shapelearn.plots._style import as_class_names, literally, open_frame, printable
from shapelearn.plots._superimpositions import draw_means, draw_specimens

__all__ = [
    "COLOURS",
    "CROWDED",
    "FEW_CLASSES",
    "GREY",
    "MOST_NAMED_CLASSES",
    "OUTLINE",
    "ROOMY",
    "as_class_names",
    "axis_ends",
    "check_wireframe",
    "draw_change",
    "draw_discs",
    "draw_matrix",
    "draw_means",
    "draw_specimens",
    "literally",
    "open_frame",
    "printable",
    "upright_axes",
]
