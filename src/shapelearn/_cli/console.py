"""Standard error, and guards on where results go."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from shapelearn._cli.streams import printable
from shapelearn._core import InputError, is_input, writing


def tell(message: object) -> None:
    # A progress bar takes standard error over, and would obey the codes.
    print(printable(str(message)), file=sys.stderr)


def show_warning() -> Callable[..., None]:
    """For `warnings.showwarning`: each message once, without its place in the code."""
    shown = set()

    def show(message: object, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            tell(f"Warning: {message}")

    return show


def check_output(output: Path, *, folder: bool = False) -> None:
    """Refuse, before the work, a place that cannot be written or that would overwrite an input."""
    with writing(output):
        existing = next(path for path in (output, *output.absolute().parents) if path.exists())
        if not folder and is_input(output, in_folders=output.suffix != ".html"):  # No page is data.
            raise InputError(
                f"{output}: is an input, or an existing file in an input folder. Give another name with -o."
            )
    if existing.is_dir() != (folder or existing != output):
        kind = "folder" if existing.is_dir() else "file"
        raise InputError(f"{output}: cannot be written, because {existing} is a {kind}.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{output}: cannot be written: permission denied.")
