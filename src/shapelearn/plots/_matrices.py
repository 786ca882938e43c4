"""A table of classes against classes, as a shaded grid."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes

from shapelearn.plots._palette import PALE
from shapelearn.plots._style import as_class_names, axes_or_new, printable

ROOMY = 12  # Classes, up to which every cell has room for its number.
_MOST_VECTOR_CELLS = 400


def draw_matrix(ax: Axes | None, table: pd.DataFrame, most: float, text: Callable[[float], str]) -> Axes:
    """Cells shaded from white at zero to dark at `most`, with texts that fit them or else with a key."""
    ax = axes_or_new(ax)
    values = table.to_numpy()
    rows, columns = values.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    shaded = np.ma.masked_equal(values, 0)
    many = shaded.count() > _MOST_VECTOR_CELLS
    mesh = ax.pcolormesh(*edges, shaded, cmap="Blues", vmin=-0.03 * most, vmax=most, rasterized=many)
    texts = {cell: words for cell, value in np.ndenumerate(values) if value and (words := text(value))}
    cell_points = min(ax.bbox.width / columns, ax.bbox.height / rows) * 72 / ax.figure.dpi
    size = min(rcParams["font.size"], 1.3 * cell_points / max(map(len, ["00", *texts.values()])))
    for (row, column), words in texts.items():
        colour = "white" if values[row, column] > 0.55 * most else "black"
        ax.text(column, row, words, color=colour, fontsize=size, ha="center", va="center", in_layout=False)
    if shaded.count() and not texts:
        ax.figure.colorbar(mesh, cax=ax.inset_axes((1.02, 0.6, 0.02, 0.4))).ax.set_ylim(0, most)
    roomy = columns <= ROOMY
    if not roomy:  # Rules that lead the eye from a cell to its names.
        ax.hlines(edges[1][::5], -0.5, columns - 0.5, color=PALE, linewidth=0.4)
        ax.vlines(edges[0][::5], -0.5, rows - 0.5, color=PALE, linewidth=0.4)
    down, across = ([printable(name) for name in names] for names in table.axes)
    names: dict[str, Any] = as_class_names(down + across) | {"fontsize": "medium" if roomy else "x-small"}
    slant: dict[str, Any] = {
        "rotation": 45 if roomy else 90,
        "ha": "right",
        "va": "center",
        "rotation_mode": "anchor",
    }
    ax.set_xticks(range(columns), across, **names | slant)
    ax.set_yticks(range(rows), down, **names)
    ax.set(ylim=(rows - 0.5, -0.5), aspect="equal")
    return ax
