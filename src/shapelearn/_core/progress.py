"""A progress bar for work that turns out to be slow."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 1.5  # Seconds before a bar appears.
_bar_in_use = threading.Lock()


def track(iterable: Iterable[Item], total: int | None, description: str) -> Iterator[Item]:
    """Yield the items, with a bar on standard error if that is a terminal and no other bar is running."""
    with no_further_bars() as outermost:
        visible = outermost and sys.stderr is not None and sys.stderr.isatty()
        yield from _with_bar(iterable, total, description) if visible else iterable


@contextmanager
def no_further_bars() -> Iterator[bool]:
    """Keep `track` quiet within the block. Gives whether it was free to draw until now."""
    outermost = _bar_in_use.acquire(blocking=False)
    try:
        yield outermost
    finally:
        if outermost:
            _bar_in_use.release()


def _with_bar(iterable: Iterable[Item], total: int | None, description: str) -> Iterator[Item]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        # The command's standard error shows control codes as text, but a bar is drawn with them.
        console=Console(file=getattr(sys.stderr, "verbatim", sys.stderr)),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(description, total=total)
    # A timer, because the first item alone may take minutes.
    timer = threading.Timer(_PATIENCE, bar.start)
    timer.daemon = True
    timer.start()
    try:
        for item in iterable:
            yield item
            bar.advance(task)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
