"""Finding the header of a table, and telling its layout."""

from collections.abc import Iterator
from pathlib import Path

from shapelearn._errors import InputError
from shapelearn._io.batch import Batch
from shapelearn._io.columns import coordinate_columns
from shapelearn._io.grid import header_at, open_grids
from shapelearn._io.options import Options
from shapelearn._io.wide import read_wide


def read_table(path: Path, options: Options) -> Iterator[Batch]:
    grid = open_grids(path)[0]
    header = header_at(grid, 0)
    columns = coordinate_columns(header, options, str(path))
    if columns is None:
        raise InputError(f"{path}: no coordinates.")
    yield from read_wide(grid, 1, header, columns, options)
