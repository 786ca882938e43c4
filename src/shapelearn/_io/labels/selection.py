"""Columns extracted from names, and the choice of specimens."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from shapelearn._core import (
    Array,
    InputError,
    Specimens,
    counted,
    find_column,
    listed,
    option,
    text_column,
    warn,
)
from shapelearn._io.labels.ids import Key, near_matches
from shapelearn._io.options import Options, as_texts

_IMAGE = Key("image", stemmed=True)


def extractor(
    column: str, pattern: str, parts: Callable[[], Iterator[Specimens]]
) -> Callable[[Specimens], Specimens]:
    """A step that adds a column, from the id or the image name, whichever the pattern fits more often."""
    flag = f"{option('extract')} {column}={pattern}"
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"{flag}: the pattern is not a regular expression: {error}.") from None

    def found(specimens: Specimens, key: Key) -> list[str]:
        matches = (compiled.search(name) if name else None for name in key.of(specimens))
        return [next(filter(None, m.groups() or [m[0]]), "").strip() if m else "" for m in matches]

    first = next(parts())
    if find_column(list(first.table.columns), column) is not None or column.strip().casefold() == "id":
        raise InputError(f"{flag}: {first.source} already has a column {column!r}. Choose another name.")
    keys = [Key(), _IMAGE, Key("image"), Key("file")]
    if all(name.isdigit() for name in first.ids):
        keys.insert(0, keys.pop(1))
    keys = [key for key in keys if key.column is None or key.column in first.table]
    best = max(keys, key=lambda key: sum(sum(map(bool, found(part, key))) for part in parts()))
    missed, total = [], 0
    for part in parts():
        missed += [name for name, value in zip(part.ids, found(part, best), strict=True) if not value]
        total += len(part)
    if len(missed) == total:
        raise InputError(
            f"{flag}: the pattern fits no id or image name in {first.source}: {listed(missed, 3)}."
        )
    if missed:
        warn(f"{flag}: the pattern does not fit {counted(len(missed), 'specimen')}: {listed(missed)}.")

    def add_column(specimens: Specimens) -> Specimens:
        table = specimens.table.copy(deep=False)
        table[column] = found(specimens, best)
        return replace(specimens, table=table)

    return add_column


def select(parts: Callable[[], Iterator[Specimens]], options: Options) -> list[Array]:
    """For each part, which specimens pass --where and --exclude. A value that matches nothing is reported."""
    wanted = {column: as_texts(values) for column, values in (options.where or {}).items()}
    excluded = options.excluded
    seen: dict[str, dict[str, None]] = {column: {} for column in wanted}
    unknown, masks, source = set(excluded), [], ""
    for part in parts():
        keep, source = np.ones(len(part), dtype=bool), part.source
        for column, values in wanted.items():
            cells = text_column(part, column)
            keep &= np.array([cell in values for cell in cells], dtype=bool)
            seen[column] |= dict.fromkeys(cells if len(seen[column]) < 100 else values.intersection(cells))
        for names in (part.ids, _IMAGE.of(part)) if excluded else ():
            keep &= np.array([not name or name not in excluded for name in names], dtype=bool)
            unknown.difference_update(names)
        masks.append(keep)

    if unknown:
        near = near_matches(sorted(unknown), (name for part in parts() for name in part.ids))
        hint = f" Did you mean {near[0][1]!r}?" if near else ""
        raise InputError(
            f"{source}: {option('exclude')} names no specimen: {listed(map(repr, sorted(unknown)))}.{hint}"
        )
    absent = [
        f"No specimen has {column}={value}; the values are {listed(map(repr, seen[column]), 20)}."
        for column, values in wanted.items()
        for value in sorted(values - set(seen[column]))
    ]
    if not any(mask.any() for mask in masks):
        raise InputError(" ".join([f"{source}: --where and --exclude leave no specimens.", *absent[:3]]))
    for message in absent:
        warn(f"{source}: --where: {message}")
    return masks
