"""Small tables of landmark numbers: wireframes, sliders and symmetric pairs."""

import re
from pathlib import Path

import numpy as np

from shapelearn._errors import InputError
from shapelearn._files import PathLike
from shapelearn._io.grid import open_grids
from shapelearn._io.nts import is_nts, read_matrix
from shapelearn._io.numbers import is_number, to_numbers
from shapelearn._io.options import MAX_LANDMARKS
from shapelearn._io.text import first_text, place, read_text, reading_files
from shapelearn._io.wide import counts_rows
from shapelearn._types import Array

_SLIDER_COLUMNS = ("before", "slide", "after")


def read_index_table(path: PathLike, columns: int | None = None) -> Array:
    """A table of landmark numbers as written, from 1, with the shape (rows, columns)."""
    file = Path(path)
    with reading_files():
        if is_nts(file, first_text(file)):
            values = read_matrix(file, read_text(file)).values
            places = [f"{file}, row {row + 1}" for row in range(len(values))]
        else:
            values, places = _from_table(file, columns)
    if columns not in (None, values.shape[1]):
        raise InputError(
            f"{places[0]}: expected {columns} landmark numbers in a row, found {values.shape[1]}."
        )
    for row, column in np.argwhere(~np.isin(values, np.arange(1, MAX_LANDMARKS + 1)))[:1]:
        raise InputError(f"{places[row]}: expected a landmark number, from 1, found {values[row, column]:g}.")
    return values.astype(int)


def _from_table(path: Path, columns: int | None) -> tuple[Array, list[str]]:
    grid = open_grids(path)[0]
    rows = [
        (
            place(path, line),
            [word for cell in cells for word in re.split(r"[\s,;]+|(?<=\d)-", cell) if word],
            cells,
        )
        for line, cells in grid.rows_from(0)
        if not cells[0].lstrip().startswith("#")
    ]
    start = next((index for index, row in enumerate(rows) if _is_data(row[1])), None)
    if start is None:
        raise InputError(f"{path}: expected rows of landmark numbers, found none.")
    places, words = [row[0] for row in rows[start:]], [row[1] for row in rows[start:]]
    width = len(words[0])
    for where, row in zip(places, words, strict=True):
        if len(row) != width:
            raise InputError(f"{where}: expected {width} numbers, as in the first row, found {len(row)}.")
    # R writes row names first, under an empty header cell or none.
    header = [cell for cell in rows[start - 1][2] if cell.strip()] if start else []
    leading = [row[0] for row in words]
    unnamed = len(header) == width - 1 >= 2
    if not any(map(is_number, leading)) or (
        columns != width and unnamed and (columns or counts_rows(leading))
    ):
        words, width = [row[1:] for row in words], width - 1
    values = to_numbers(words, lambda index: places[index // width])
    names = [cell.strip().lower() for cell in header]
    if sorted(names) == sorted(_SLIDER_COLUMNS) and width == 3:
        values = values[:, [names.index(name) for name in _SLIDER_COLUMNS]]
    return values, places


def _is_data(words: list[str]) -> bool:
    """Numbers, perhaps after a name."""
    return bool(words) and all(map(is_number, words[len(words) > 2 :]))
