"""The folder that a study is saved in."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shapelearn._core import Content, InputError, PathLike, is_input, protecting, write_together, writing
from shapelearn._storage import MODEL_NAME

_SUMMARY = "summary.json"
_MAIN_FILES = (MODEL_NAME, "predictions.csv", "report.html", _SUMMARY)
_SIDE_FILE = re.compile(r"(figures|tables)/[\w-]+\.\w+")


def save_study(folder: PathLike, files: Mapping[str, Content], summary: dict[str, Any], source: str) -> None:
    """Replace any earlier study by the files and summary.json. `source` names the specimens' file."""
    listing = {"files": sorted(filter(_SIDE_FILE.fullmatch, files))}
    text = json.dumps(summary | listing, indent=2, ensure_ascii=False) + "\n"
    with protecting([source]):
        write_together(folder, {**files, _SUMMARY: text}, _earlier_files)


def check_study_folder(folder: Path) -> None:
    """Refuse, before the work, what is already known to stand in the way of saving."""
    earlier = _earlier_files(folder)
    for name in sorted({*_MAIN_FILES, *earlier}):
        with writing(folder / name):
            if is_input(folder / name, in_folders=name not in earlier):
                raise InputError(
                    f"{folder / name}: is an input, which the study would replace. Give another folder."
                )
            if (folder / name).is_dir():
                raise InputError(f"{folder / name}: cannot be written, because it is a folder.")


def _earlier_files(folder: Path) -> set[str]:
    """Those of an earlier study. Its figures and tables would pass for the new one's if they stayed."""
    try:
        listed = json.loads((folder / _SUMMARY).read_bytes())["files"]
        return {*_MAIN_FILES, *filter(_SIDE_FILE.fullmatch, listed)}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()
