"""Writing a table that arrives in parts."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import pandas as pd

from shapelearn._core import written_whole
from shapelearn._io import table_to_csv, write_table

_DECIMALS = 8


def write_parts(parts: Iterable[pd.DataFrame], path: Path | None) -> None:
    """As CSV to standard output, or to a file, whole or not at all. Only a workbook is held in memory."""
    if path is None:
        _write_csv(parts, sys.stdout)
    elif path.suffix.lower() == ".xlsx":
        write_table(pd.concat(parts), path)
    else:
        with written_whole(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
            _write_csv(parts, file)


def _write_csv(parts: Iterable[pd.DataFrame], file: TextIO) -> None:
    for number, part in enumerate(parts):
        file.write(table_to_csv(part.round(_DECIMALS), header=number == 0))
    file.flush()
