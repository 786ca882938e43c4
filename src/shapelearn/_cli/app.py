"""The commands together, and how they end."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from shapelearn._cli import check, convert, demo, predict, train
from shapelearn._cli.console import show_warning
from shapelearn._core import DataWarning, InputError, spelling_flags
from shapelearn._version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _command in (
    train.train,
    predict.predict,
    check.check,
    convert.convert,
    convert.align,
    convert.distances,
    demo.demo,
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"shapelearn {__version__}")
        raise typer.Exit


@app.callback()
def _shapelearn(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tell specimens apart by the shape of their 2D or 3D landmarks.

    Landmarks count from 1. To see it at work without any files: shapelearn demo
    """


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            # A redirected table must not depend on the locale.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        with warnings.catch_warnings(), spelling_flags():
            warnings.simplefilter("always", DataWarning)
            warnings.showwarning = show_warning()
            app(arguments, prog_name="shapelearn")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Memory ran out. Use fewer specimens or landmarks, or --jobs 1.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains at exit.
        sys.exit(1)


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
