"""The table of control points that 3D Slicer exports."""

import numpy as np

from shapelearn._io.batch import Batch
from shapelearn._io.confidence import to_confidence
from shapelearn._io.formats.slicer import in_ras
from shapelearn._io.options import Options
from shapelearn._io.tables.grid import Grid, body
from shapelearn._io.tables.wide import numbers_in


def is_slicer_table(header: list[str]) -> bool:
    return _system(header) is not None


def _system(header: list[str]) -> str | None:
    """The axes' columns are named after the coordinate system."""
    names = {name.lower() for name in header}
    return next((axes for axes in ("lps", "ras") if {"label", *axes} <= names), None)


def read_slicer_table(grid: Grid, start: int, header: list[str], options: Options) -> Batch:
    names, system = [name.lower() for name in header], _system(header) or ""
    positions = np.array([names.index(axis) for axis in system])
    rows = list(body(grid, start, header, needed=int(positions.max()) + 1))
    cells = np.array([row for _, row in rows], dtype=object).reshape(len(rows), len(header))
    points = numbers_in(grid, rows, cells, positions, header, None)
    if "defined" in names:
        points[to_confidence(cells[:, names.index("defined")]) == 0] = np.nan
    return in_ras(grid.path, points, grid.texts(cells[:, names.index("label")]), system, options)
