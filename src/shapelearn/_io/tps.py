"""TPS files, read a block of records at a time."""

import json
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from shapelearn._errors import InputError, counted, listed, warn
from shapelearn._io.batch import Batch, batch_of, text_table
from shapelearn._io.numbers import check_count, is_number, is_value, to_count, to_points
from shapelearn._io.options import MAX_LANDMARKS, Options
from shapelearn._io.text import excerpt, line_blocks, place, stem
from shapelearn._types import Array

_RECORD_START = re.compile(r"\s*LM3?\s*=", re.IGNORECASE)
_MAX_KEYS = 200


@dataclass(slots=True)
class _Record:
    line: int
    number: int
    # The landmarks and then each curve: the line of its count, the count, and the index of its first row.
    blocks: list[tuple[int, str, int]]
    three_dimensional: bool
    fields: dict[str, str] = field(default_factory=dict)
    declared_curves: int | None = None

    @property
    def name(self) -> str:
        image = stem(self.fields.get("image", ""))
        own = self.fields.get("id", "")
        return (image if own.isdigit() else own) or own or image or f"number {self.number}"


def read_tps(path: Path, options: Options) -> Iterator[Batch]:
    count = 0
    landmarks, dimensions = options.landmark_count, None
    unusable: list[str] = []
    for first_line, lines in _whole_records(path):
        records, rows, row_lines = _scan(path, lines, first_line, count)
        if not records:
            continue
        sizes = _block_sizes(path, records, len(rows))
        if landmarks is None:
            landmarks = Counter(size[0] for size in sizes).most_common(1)[0][0]
            dimensions = 3 if records[0].three_dimensional else None
        points = _points(path, records, rows, row_lines, dimensions)
        dimensions = points.shape[1]
        yield _batch(path, records, sizes, points, landmarks, unusable)
        count += len(records)
    if unusable:
        warn(f"{path}: SCALE is empty or not positive, so there is no scale, for {listed(unusable)}.")


def _whole_records(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Blocks of lines cut between records, each with the number of its first line."""
    held: list[str] = []
    first_line = 1
    for lines in line_blocks(path):
        cut = next((index for index, line in enumerate(lines) if _RECORD_START.match(line)), None)
        if cut is not None and held:
            held += lines[:cut]
            yield first_line, held
            first_line += len(held)
            held = lines[cut:]
        else:
            held += lines
    yield first_line, held


def _scan(
    path: Path, lines: list[str], first_line: int, count: int
) -> tuple[list[_Record], list[str], Array]:
    """The records, the coordinate rows and their line numbers. Only KEY=value lines are looked into."""
    lines = [line.strip() for line in lines]
    keyed = [index for index, line in enumerate(lines) if "=" in line and line[0] != "#"]
    is_row = np.array([line != "" and line[0] != "#" for line in lines], dtype=bool)
    is_row[keyed] = False
    start = next((index for index in keyed if _RECORD_START.match(lines[index])), len(lines))
    for index in np.flatnonzero(is_row[:start]).tolist():
        if all(map(is_number, lines[index].split())):
            raise InputError(f"{place(path, first_line + index)}: expected LM= before the first coordinates.")
    is_row[:start] = False
    keyed = [index for index in keyed if index >= start]

    records: list[_Record] = []
    for index, row in zip(keyed, np.cumsum(is_row)[keyed].tolist(), strict=True):
        key, _, value = lines[index].partition("=")
        key, value, line = key.rstrip().lower(), value.lstrip(), first_line + index
        if key in ("lm", "lm3"):
            declared, *name = value.split(None, 1) or [""]
            record = _Record(line, count + len(records) + 1, [(line, declared, row)], key == "lm3")
            records.append(record)
            if name:
                record.fields["id"] = name[0]
        elif key == "points":
            record.blocks.append((line, value, row))
        elif key in ("curves", "outlines"):
            traced = to_count(value, MAX_LANDMARKS, key, place(path, line))
            record.declared_curves = (record.declared_curves or 0) + traced
        elif key not in record.fields or record.fields[key] == value or key == "id":
            record.fields[key] = value
        elif key == "scale":
            raise InputError(f"{place(path, line, record.name)}: has two different SCALE lines.")
        elif key == "comment":
            record.fields[key] = f"{record.fields[key][:10_000]} {value}"
    return records, list(compress(lines, is_row.tolist())), np.flatnonzero(is_row) + first_line


def _block_sizes(path: Path, records: list[_Record], rows: int) -> list[list[int]]:
    """The number of rows in each block of each record, checked against what the file declares."""
    ends = iter([*(block[2] for record in records for block in record.blocks), rows][1:])
    sizes = []
    for record in records:
        sizes.append([next(ends) - block[2] for block in record.blocks])
        for (line, declared, _), found in zip(record.blocks, sizes[-1], strict=True):
            if declared != str(found):
                where = place(path, line, record.name)
                count = to_count(declared, MAX_LANDMARKS, "points", where)
                check_count(found, count, "rows of coordinates", where)
        if record.declared_curves is not None:
            where = place(path, record.line, record.name)
            check_count(len(record.blocks) - 1, record.declared_curves, "curves", where)
    return sizes


def _points(
    path: Path, records: list[_Record], rows: list[str], row_lines: Array, dimensions: int | None
) -> Array:
    def locate(row: int) -> str:
        record = records[bisect_right(records, row_lines[row], key=lambda record: record.line) - 1]
        return place(path, row_lines[row], record.name)

    return to_points(rows, locate, dimensions)


def _batch(
    path: Path,
    records: list[_Record],
    sizes: list[list[int]],
    points: Array,
    landmarks: int,
    unusable: list[str],
) -> Batch:
    sound = np.array([size[0] == landmarks for size in sizes])
    faults = {
        int(row): f"{place(path, records[row].line, records[row].name)}: has "
        f"{counted(sizes[row][0], 'landmark')}, but {landmarks} were expected, as in the other specimens."
        for row in np.flatnonzero(~sound)
    }
    if faults and len(records) * landmarks > 20 * len(points):
        raise InputError(next(iter(faults.values())))
    starts = np.array([record.blocks[0][2] for record in records])
    coordinates = np.full((len(records), landmarks, points.shape[1]), np.nan)
    coordinates[sound] = points[starts[sound, None] + np.arange(landmarks)]

    curves = None
    if any(len(size) > 1 for size in sizes):
        curves = [
            [points[block[2] : block[2] + n] for block, n in zip(record.blocks[1:], size[1:], strict=True)]
            for record, size in zip(records, sizes, strict=True)
        ]
    scales = np.array([_scale(path, record, unusable) for record in records])
    described = [_columns(record.fields) for record in records]
    keys = dict.fromkeys(key for fields in described for key in fields if key != "")
    if len(keys) > _MAX_KEYS:
        raise InputError(f"{path}: has {len(keys):,} different KEY= lines; the limit is {_MAX_KEYS}.")
    table = text_table({key: [fields.get(key, "") for fields in described] for key in keys})
    ids = [record.fields.get("id", "") for record in records]
    batch = batch_of(path, coordinates, ids, table=table, scales=scales, curves=curves, y_axis="up")
    return Batch(batch.specimens, ["image"], is_tps=True, faults=faults)


def _scale(path: Path, record: _Record, unusable: list[str]) -> float:
    text = record.fields.get("scale")
    if text is None:
        return math.nan
    try:
        scale = float(text.replace(",", "."))
    except ValueError:
        if not is_value(text):
            where = place(path, record.line, record.name)
            raise InputError(f"{where}: expected a number after SCALE=, found {excerpt(text)}.") from None
        scale = math.nan
    if 0 < scale < math.inf:
        return scale
    unusable.append(record.name)
    return math.nan


def _columns(fields: dict[str, str]) -> dict[str, str]:
    """A record's descriptive fields. `write` keeps labels in COMMENT, as JSON, which other tools skip."""
    columns = {key: value for key, value in fields.items() if key not in ("id", "scale")}
    if columns.get("comment", "").startswith('{"'):
        try:
            labels = json.loads(columns["comment"])
        except (ValueError, RecursionError):
            return columns
        del columns["comment"]
        columns.update({key: str(value) for key, value in labels.items()})
    return columns
