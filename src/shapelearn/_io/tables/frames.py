"""A DataFrame as the rows that the same table would have in a file."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from shapelearn._io.tables.columns import id_rank
from shapelearn._io.tables.grid import Grid, Row, grid_of
from shapelearn._io.text import NoLandmarksError, Origin, tidied

_ROWS_AT_ONCE = 10_000


def frame_grid(frame: pd.DataFrame, origin: Origin) -> Grid:
    """Its rows count from 1, below a header for each level of its columns."""
    if not len(frame.columns):
        raise NoLandmarksError(f"{origin}: the table has no columns.")
    return replace(grid_of(origin, _rows(frame)), has_header=True)


def cell_text(value: object) -> str:
    """Numbers keep every digit, and whole ones lose the ".0" that an empty cell in their column adds."""
    if isinstance(value, str):
        return tidied(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _rows(frame: pd.DataFrame) -> Iterator[Row]:
    levels = range(frame.index.nlevels) if _names_rows(frame) else range(0)
    for level in range(frame.columns.nlevels):
        corner = [frame.index.names[each] for each in levels]
        if frame.columns.nlevels > 1:  # As DeepLabCut's tables have them.
            corner = [frame.columns.names[level], *[""] * (len(levels) - 1)]
        yield 0, [cell_text(name) for name in (*corner, *frame.columns.get_level_values(level))]
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        columns = [part.index.get_level_values(level) for level in levels] + [c for _, c in part.items()]
        texts = (map(cell_text, column.tolist()) for column in columns)
        yield from enumerate(map(list, zip(*texts, strict=True)), start + 1)


def _names_rows(frame: pd.DataFrame) -> bool:
    """Whether the index says more than where the rows once stood."""
    index = frame.index
    if frame.columns.nlevels > 1 or any(index.names) or not pd.api.types.is_integer_dtype(index):
        return True
    return not index.equals(pd.RangeIndex(len(frame))) and not any(id_rank(str(name)) for name in frame)
