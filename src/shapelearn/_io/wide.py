"""Tables with a row per specimen, read a block of rows at a time."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from shapelearn._errors import listed, warn
from shapelearn._io.batch import Batch, batch_of, text_table
from shapelearn._io.columns import CoordinateColumns, column_position, id_rank
from shapelearn._io.grid import Grid, Row, body, distinct_names
from shapelearn._io.numbers import is_number, to_numbers, with_thousands_mark
from shapelearn._io.options import Options
from shapelearn._io.text import place, squeezed
from shapelearn._types import Array

BLOCK_CELLS = 250_000
_LABEL = re.compile("label|class|group|species|taxon|genus|sex|population|pop")
_SUMMARIES = frozenset({"sum", "mean", "average"})


def read_wide(
    grid: Grid, start: int, header: list[str], columns: CoordinateColumns, options: Options
) -> Iterator[Batch]:
    positions = np.array(columns.positions)
    names = distinct_names(header)
    descriptors, id_position, spare = _descriptors(grid, start, header, columns, options)
    rows = body(grid, start, header, needed=int(positions.max()) + 1)
    while block := list(islice(rows, max(1, BLOCK_CELLS // len(header)))):
        cells = np.array([row for _, row in block], dtype=object)
        ids = None if id_position is None else grid.texts(cells[:, id_position])
        if summaries := [name for name in ids or [] if name.lower() in _SUMMARIES]:
            warn(f"{grid.path}: the row {listed(summaries)} was read as a specimen; --exclude leaves it out.")
        coordinates = numbers_in(grid, block, cells, positions, names, ids)
        table = text_table({names[position]: grid.texts(cells[:, position]) for position in descriptors})
        batch = batch_of(grid.path, coordinates, ids, table=table, landmark_names=columns.names)
        batch.spare_ids = [names[position] for position in spare]
        yield batch


def numbers_in(
    grid: Grid, rows: list[Row], cells: Array, positions: Array, names: list[str], ids: list[str] | None
) -> Array:
    """The cells at those positions of every row, as numbers."""

    def locate(index: int) -> str:
        row, column = divmod(index, positions.size)
        where = place(grid.path, rows[row][0], ids[row] if ids else None)
        return f"{where}, column {names[positions.flat[column]]!r}"

    chosen = cells[:, positions]
    numbers = to_numbers(chosen, locate)
    if (
        grid.delimiter == ";"
    ):  # Here a point may separate thousands; this refuses a sample that leaves it open.
        with_thousands_mark([cell.strip() for cell in chosen.flat[:20_000]], locate)
    return numbers


def _descriptors(
    grid: Grid, start: int, header: list[str], columns: CoordinateColumns, options: Options
) -> tuple[list[int], int | None, list[int]]:
    """The positions of the descriptive columns, of the ids, and of columns that may serve as ids."""
    taken = {position for landmark in columns.positions for position in landmark} | set(columns.unused)
    sample = {
        position: [cells[position].strip() for _, cells in grid.head[start:] if position < len(cells)]
        for position in range(len(header))
        if position not in taken
    }
    kept = [p for p, cells in sample.items() if header[p] or any(cells)]
    if kept[:1] == [0] and header[0] in ("", "X", "Unnamed: 0", "...1") and counts_rows(sample[0]):
        kept = kept[1:]
    if options.id_column is not None:
        chosen = column_position(header, options.id_column, "--id-column", str(grid.path))
        return [p for p in kept if p != chosen or id_rank(header[p]) < 2], chosen, []

    named = sorted((p for p in kept if id_rank(header[p]) == 2), key=lambda p: squeezed(header[p]) != "id")
    id_position = named[0] if named else None
    if id_position is None and kept[:1] == [0] and header[0] == ".":
        id_position = 0
    kept = [p for p in kept if p != id_position]
    spare = [p for p in kept if id_rank(header[p])]
    if id_position is None and kept and kept[0] not in spare:
        first = kept[0]
        is_text = not all(map(is_number, sample[first])) or (first == 0 and not header[0])
        if is_text and not _LABEL.fullmatch(squeezed(header[first])):
            spare.append(first)
    return kept, id_position, spare


def counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1))
