"""The cells of XLSX files, as text."""

import datetime
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from shapelearn._errors import InputError
from shapelearn._io.options import MAX_LOADED_BYTES
from shapelearn._io.text import tidied

_MAX_EXPANSION = 200
_MAX_ROWS = 1_048_576


def worksheets(path: Path) -> list[tuple[str, list[tuple[int, list[str]]]]]:
    """The title of each visible worksheet, and its numbered rows that are not empty."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            expanded = sum(member.file_size for member in archive.infolist())
        limit = min(MAX_LOADED_BYTES, _MAX_EXPANSION * path.stat().st_size + 2**20)
        if expanded > limit:
            raise InputError(f"{path}: would expand to {expanded:,} bytes; the limit is {limit:,}.")
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which hold no data.
            book = load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return [(sheet.title, _rows(path, sheet, expanded + 2**22)) for sheet in visible]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML layers raise.
        raise InputError(f"{path}: is not a readable XLSX workbook ({error}).") from error


def _rows(path: Path, sheet: Any, cells_left: int) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # The declared size is often wrong.
    rows = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells_left -= len(row)
        if number > _MAX_ROWS or cells_left < 0:
            raise InputError(f"{path}: worksheet {sheet.title!r} has cells far outside its table.")
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return tidied(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The id 007, as the sheet shows it.
    return str(value).removesuffix(".0")
