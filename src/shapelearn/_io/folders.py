"""One data set from several files."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from shapelearn._core import InputError, PathLike, Specimens, counted, listed, option, track, warn
from shapelearn._io.batch import Batch, cells_of, concatenate
from shapelearn._io.coordinates import means_missing_by_minus_one, with_missing, with_y_axis
from shapelearn._io.dispatch import parse
from shapelearn._io.limits import too_sparse
from shapelearn._io.names import are_automatic, in_landmark_order, landmark_order, reordered
from shapelearn._io.options import Options
from shapelearn._io.outlines.images import has_image_name
from shapelearn._io.outlines.traces import outline_hint
from shapelearn._io.text import IMAGE_EXTENSIONS, NoLandmarksError, natural_key, stem, tidied

_NEVER_LANDMARKS = re.compile(
    rf"\.({IMAGE_EXTENSIONS}|svg|mrml|mrb|h5|pdf|docx?|md|html?|r|py|zip|gz|db|ini|bak|shapelearn)$|^[.~]|~$",
    re.IGNORECASE,
)


@dataclass
class _File:
    path: Path
    folder: str
    name: str = ""


def parse_source(source: PathLike | Iterable[PathLike], options: Options) -> Iterable[Batch]:
    given = [Path(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]
    if not given:
        raise InputError("No file was given.")
    if len(given) == 1 and not given[0].is_dir():
        return _one_file(given[0], options)
    title = str(given[0]) if len(given) == 1 else f"{given[0]} and {counted(len(given) - 1, 'other')}"
    files, batches, skipped = [], [], []
    for file in _files(given, options):
        try:
            batches.append(_parse_file(file, options))
            files.append(file)
        except NoLandmarksError:
            if file.path in given:
                raise
            skipped.append(file.path.name)
    # Beside a file of points, images are only the photographs on which they were digitised.
    if not batches and (files := _files(given, options, images=True)):
        if not options.outline:
            raise InputError(
                f"{title}: holds no landmark files, but {counted(len(files), 'image')}. "
                f"To trace their silhouettes, give {option('outline', True)}."
            )
        batches = [_parse_file(file, options) for file in track(files, len(files), "Tracing silhouettes")]
    if not batches:
        raise InputError(f"{title}: holds no landmark files{f', only {listed(skipped)}' if skipped else ''}.")
    if skipped:
        warn(f"{title}: skipped {counted(len(skipped), 'file')} without landmarks: {listed(skipped)}.")
    return [_joined(title, files, batches, options)]


def _one_file(path: Path, options: Options) -> Iterator[Batch]:
    """The file's batches. A lone specimen that nothing else names takes the file's name."""
    batches = parse(path, options)
    opening = list(islice(batches, 2))
    first = opening[0]
    names = first.specimens.ids + [n for key in first.spare_ids for n in cells_of(first.specimens.table, key)]
    if len(opening) == len(first.specimens) == 1 and not any(names):
        first.specimens = replace(first.specimens, ids=[_bare_name(path)])
    return chain(opening, batches)


def _bare_name(path: Path) -> str:
    bare = stem(path.name)
    return tidied(path.stem) if bare == path.name else bare


def _files(given: list[Path], options: Options, *, images: bool = False) -> list[_File]:
    sheet = None if options.sheet is None else Path(options.sheet).resolve()
    paths = []
    for path in given:
        paths += (
            [file for file in _walk(path, images) if file.resolve() != sheet] if path.is_dir() else [path]
        )
    parents = [Path(os.path.normpath(path.absolute().parent)) for path in paths]
    top = given[0].absolute() if len(given) == 1 else os.path.commonpath(parents or [Path()])
    folders = [Path(os.path.relpath(parent, top)).as_posix() for parent in parents]
    files = [
        _File(path, "" if folder == "." else tidied(folder))
        for path, folder in zip(paths, folders, strict=True)
    ]
    # The shortest form of name that tells the files apart.
    for form in ("{stem}", "{folder}/{stem}", "{folder}/{name}"):
        for file in files:
            bare = _bare_name(file.path)
            file.name = form.format(stem=bare, folder=file.folder, name=file.path.name).lstrip("/")
        if len({file.name for file in files}) == len(files):
            break
    return files


def _walk(top: Path, images: bool) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found, visited = [], set()
    for folder, folders, names in os.walk(top, onerror=fail, followlinks=True):
        real = Path(folder).resolve()
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = [Path(folder, name) for name in names]
        found += [path for path in paths if (has_image_name(path) if images else _may_hold_points(path))]
    return sorted(found, key=lambda path: ([natural_key(part) for part in path.parts], path))


def _may_hold_points(path: Path) -> bool:
    return not _NEVER_LANDMARKS.search(path.name)


def _parse_file(file: _File, options: Options) -> Batch:
    try:
        batches = list(parse(file.path, options))
    except InputError as error:
        if file.name not in options.excluded:
            raise
        return Batch(Specimens(np.empty((1, 0, 2)), [""], source=str(file.path)), faults={0: str(error)})
    starts = np.cumsum([0, *(len(batch.specimens) for batch in batches)]).tolist()
    faults = {
        start + row: text for start, b in zip(starts, batches, strict=False) for row, text in b.faults.items()
    }
    # Codes come first, because negating y would hide them.
    code = options.code
    if code is None and batches[0].is_tps and means_missing_by_minus_one(batches):
        code = -1
    specimens = with_missing(concatenate([batch.specimens for batch in batches]), code)
    return Batch(with_y_axis(specimens, options.y_axis), batches[0].spare_ids, faults=faults)


def _joined(title: str, files: list[_File], batches: list[Batch], options: Options) -> Batch:
    parts = [batch.specimens for batch in batches]
    model = _usual(parts)
    names = _shared_names(model, parts)
    shape = len(names) if names else model.coordinates.shape[1], model.coordinates.shape[2]
    fitted, faults, file_names, folders = [], {}, list[str](), []
    for file, batch, part in zip(files, batches, parts, strict=True):
        order = landmark_order(part.landmark_names, names, part.source)
        part = part if order is None else reordered(part, order)
        wrong = batch.faults
        if (found := part.coordinates.shape[1:]) != shape:
            fault = (
                f"{part.source}: has {counted(found[0], 'landmark')} in {found[1]}D, but {shape[0]} in "
                f"{shape[1]}D were expected, as in {model.source}.{outline_hint([found[0], shape[0]])}"
            )
            if too_sparse(len(part) * shape[0], len(part) * found[0]) and len(part) > 1:
                raise InputError(fault)
            wrong = dict.fromkeys(range(len(part)), fault) | wrong
            part = replace(
                part, coordinates=np.full((len(part), *shape), np.nan), curves=None, wireframe=None
            )
        faults.update({len(file_names) + row: fault for row, fault in wrong.items()})
        file_names += [file.name] if len(part) == 1 else [f"{file.name}_{n + 1}" for n in range(len(part))]
        folders += [file.folder] * len(part)
        fitted.append(part)

    whole = concatenate(fitted)
    table, ids = whole.table.copy(), whole.ids
    spare = list(dict.fromkeys(name for batch in batches for name in batch.spare_ids))
    if any(folders):
        table = table.rename(columns={"folder": "folder_in_file"}).assign(folder=folders)
    if any(ids) or spare:
        table, spare = (
            table.rename(columns={"file": "file_in_file"}).assign(file=file_names),
            [*spare, "file"],
        )
    given = [own for own in ids if own]
    if not spare or 0 < len(given) == len(set(given)):  # Ids that repeat give way to the spare ones.
        ids = [own or name for own, name in zip(ids, file_names, strict=True)]
    _warn_of_mixtures(title, parts, whole)
    directions = {part.y_axis for part in parts if part.coordinates.shape[1] or part.curves}
    per_file = are_automatic(names) and any(part.landmark_names != names for part in parts)
    whole = replace(
        whole,
        ids=ids,
        table=table,
        landmark_names=None if per_file else names,
        wireframe=next((part.wireframe for part in fitted if part.wireframe is not None), None),
        y_axis=directions.pop() if len(directions) == 1 else None,
        source=title,
    )
    return Batch(whole, spare, faults=faults)


def _usual(parts: list[Specimens]) -> Specimens:
    """The first file among those with the commonest landmarks; of equally common ones, the most."""
    shapes = Counter(part.coordinates.shape[1:] for part in parts)
    names = Counter(tuple(part.landmark_names or ()) for part in parts)

    def rank(part: Specimens) -> tuple[int, ...]:
        shape, own = part.coordinates.shape[1:], part.landmark_names
        return shapes[shape], shape[0], 0 if are_automatic(own) else names[tuple(own or ())]

    return max(parts, key=rank)


def _shared_names(model: Specimens, parts: list[Specimens]) -> list[str] | None:
    """The usual file's names, and after them any other that most files have."""
    if model.landmark_names is None or are_automatic(model.landmark_names):
        return model.landmark_names
    known = set(model.landmark_names)
    related = [
        part.landmark_names for part in parts if part.landmark_names and known & set(part.landmark_names)
    ]
    counts = Counter(name for names in related for name in names if name not in known)
    others = [name for name, count in counts.items() if count > len(parts) / 2]
    return in_landmark_order(model.landmark_names + others) if others else model.landmark_names


def _warn_of_mixtures(title: str, parts: list[Specimens], whole: Specimens) -> None:
    examples = {part.y_axis: part.source for part in parts}
    if "up" in examples and "down" in examples:
        warn(
            f"{title}: y points up in {examples['up']} but down in {examples['down']}, so their shapes are "
            f"mirrored. {option('y_axis', 'up')} reconciles them."
        )
    if len(units := set(cells_of(whole.table, "scale_units")) - {""}) > 1:
        warn(
            f"{title}: scales are in different units ({listed(sorted(units))}), so sizes cannot be compared."
        )
