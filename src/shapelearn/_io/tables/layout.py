"""Finding the header of a table, and telling its layout."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from shapelearn._core import InputError, listed, warn
from shapelearn._io.batch import Batch, batch_of, concatenate
from shapelearn._io.numbers import is_number, is_value
from shapelearn._io.options import Options
from shapelearn._io.tables.columns import (
    LANDMARK_COLUMN,
    CoordinateColumns,
    bare_axes,
    column_position,
    coordinate_columns,
    id_rank,
    in_order,
)
from shapelearn._io.tables.deeplabcut import read_deeplabcut
from shapelearn._io.tables.grid import Grid, counts_rows, filled, header_at, likely_header, open_grids
from shapelearn._io.tables.long import read_long
from shapelearn._io.tables.wide import read_wide
from shapelearn._io.text import NoLandmarksError, excerpt, place, squeezed


def read_table(path: Path, options: Options) -> Iterable[Batch]:
    grids = open_grids(path)
    readable = [(grid, batches) for grid in grids if (batches := _by_names(grid, options)) is not None]
    if not readable:
        return _without_names(max(grids, key=lambda grid: len(grid.head)), options)
    if len(readable) > 1:
        others = listed(repr(grid.title) for grid, _ in readable[1:])
        warn(f"{path}: only the worksheet {readable[0][0].title!r} was read, not {others}.")
    return readable[0][1]


def _by_names(grid: Grid, options: Options) -> Iterable[Batch] | None:
    """The specimens below the first row that names coordinates, if a row does."""
    for index, (line, cells) in enumerate(grid.head):
        header = header_at(grid, index)
        axes = bare_axes(header)
        if next(filter(None, header), "").lower() == "coords" and "x" in axes:
            return [read_deeplabcut(grid, index)]
        has_points = len(axes.get("x", [])) == len(axes.get("y", [])) == 1
        columns = coordinate_columns(header, options, place(grid.path, line))
        if columns is not None and not (has_points and len(columns.positions) < 3):
            if len(axes.get("x", [])) > 1 and index:
                _name_from_row_above(header, columns, grid.texts(grid.head[index - 1][1]))
            return _wide_or_transposed(grid, index + 1, header, columns, options)
        if has_points:
            from_imagej = cells[0] == " " or {"area", "slice"} & set(map(str.lower, header))
            return [read_long(grid, index + 1, header, options, "down" if from_imagej else None)]
    return None


def _name_from_row_above(header: list[str], columns: CoordinateColumns, above: list[str]) -> None:
    above = above + [""] * len(header)
    names = [above[landmark[0]] for landmark in columns.positions]
    if all(names) and len(set(names)) == len(names):
        columns.names = names
        header[:] = [name or upper for name, upper in zip(header, above, strict=False)]


def _wide_or_transposed(
    grid: Grid, start: int, header: list[str], columns: CoordinateColumns, options: Options
) -> Iterable[Batch]:
    first = columns.positions[0][0]
    transposed = options.layout == "transposed"
    if options.layout is None and options.id_column is None and not any(map(id_rank, header)):
        transposed = first > 0 and bool(LANDMARK_COLUMN.fullmatch(squeezed(header[0])))
        undescribed = len(header) <= 1 + np.size(columns.positions)
        if not transposed and undescribed and re.match(r"[xX]\.", header[first]):
            raise InputError(
                f"{grid.path}: columns such as {header[first]!r} could belong to a landmark or a specimen. "
                "Give --layout xyxy if a row is a specimen, or --layout transposed if a row is a landmark."
            )
    if columns.notes:
        warn(f"{grid.path}: {'; '.join(columns.notes)}.")
    batches = read_wide(grid, start, header, columns, options)
    if transposed and (parts := [batch.specimens for batch in batches]):
        rows = concatenate(parts)
        names = rows.table.iloc[:, 0].tolist() if len(rows.table.columns) else None
        names = None if names is None or counts_rows(names) else names
        yield batch_of(grid.path, rows.coordinates.swapaxes(0, 1).copy(), columns.names, landmark_names=names)
    else:
        yield from batches


def _without_names(grid: Grid, options: Options) -> Iterable[Batch]:
    index = likely_header(grid)
    first = header_at(grid, index)
    has_header = (
        sum(map(is_number, first)) < filled(first) / 2
        or id_rank(first[0]) == 2
        or (len(first) > 5 and counts_rows(first[1:]))
    )
    start = index + has_header
    width = max(len(cells) for _, cells in grid.head[index:]) if grid.delimiter is None else len(first)
    header = first if has_header else [""] * width
    run = _numeric_run(grid, start, header, options)
    if not has_header and 2 <= len(run) <= 5 and (named := _name_points(grid, start, header, run, options)):
        return [read_long(grid, start, named, options, "down" if named[:2] == ["x", "y"] else None)]

    families = Counter(header[position].rstrip("0123456789") for position in run)
    family, size = families.most_common(1)[0] if run else ("", 0)
    if size >= 6:
        run = [position for position in run if header[position].rstrip("0123456789") == family]
    elif len(run) < 6 or options.layout is None:
        line, cells = grid.head[index]
        raise NoLandmarksError(
            f"{place(grid.path, line)}: expected a known landmark format, or a table with columns such as "
            f"x1, y1, x2, ... or id, landmark, x, y; found {excerpt((grid.delimiter or ',').join(cells))}."
            " A table of labels goes after --sheet."
        )
    leading = _first_cells(grid, start, run[0])
    if len(leading) >= 3 and counts_rows(leading):
        run = run[1:]
    if options.landmark_count and options.dimensions:
        run = run[-options.landmark_count * options.dimensions :]
    if options.layout is None:
        raise InputError(
            f"{grid.path}: columns {run[0] + 1} to {run[-1] + 1} hold numbers, but no header names them x1, "
            "y1, ... Give their order with --layout xyxy or --layout xxyy, and --dimensions 2 or 3. If the "
            "first ones are not coordinates, add --id-column 1 or --landmark-count."
        )
    positions = in_order(run, options.dimensions_of(len(run), str(grid.path)), options.layout)
    return _wide_or_transposed(grid, start, header, CoordinateColumns(positions), options)


def _numeric_run(grid: Grid, start: int, header: list[str], options: Options) -> list[int]:
    """The longest run of columns that hold numbers. A few faulty cells do not break it."""
    rows = [grid.texts(cells) + [""] * (len(header) - len(cells)) for _, cells in grid.head[start:]]
    skipped = {position for position, name in enumerate(header) if id_rank(name)}
    if options.id_column is not None:
        skipped.add(column_position(header, options.id_column, "--id-column", str(grid.path)))

    def is_numeric(position: int) -> bool:
        cells = [row[position] for row in rows]
        return position not in skipped and sum(map(is_number, cells)) > sum(not is_value(c) for c in cells)

    runs = [list(run) for numeric, run in groupby(range(len(header)), is_numeric) if numeric]
    return max(runs, key=len, default=[])


def _name_points(
    grid: Grid, start: int, header: list[str], run: list[int], options: Options
) -> list[str] | None:
    """The header that a bare list of points lacks."""
    names = [*header]
    for name, fits in ("id", _numbers_specimens), ("landmark", _numbers_landmarks):
        if len(run) > (options.dimensions or 2) and fits(_first_cells(grid, start, run[0])):
            names[run[0]], run = name, run[1:]
    if len(run) > (options.dimensions or 3):
        return None
    for position, axis in zip(run, "xyz", strict=False):
        names[position] = axis
    if run[0] and not names[0] and options.id_column is None:
        names[0] = "name"
    return names


def _first_cells(grid: Grid, start: int, position: int) -> list[str]:
    return [cells[position].strip() for _, cells in grid.head[start:] if len(cells) > position]


def _numbers_specimens(cells: list[str]) -> bool:
    """1, 1, 1, 2, 2, 2, ... The last run may be cut short."""
    runs = [len(list(run)) for _, run in groupby(cells)]
    return all(map(str.isdigit, cells)) and len(runs) == len(set(cells)) and min(runs[:-1] or runs) >= 3


def _numbers_landmarks(cells: list[str]) -> bool:
    """1, 2, 3, 1, 2, 3, ..."""
    cycle = list(dict.fromkeys(cells))
    return len(cycle) >= 3 and counts_rows(cycle) and cells == (cycle * len(cells))[: len(cells)]
