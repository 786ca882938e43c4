"""The error and the warning that describe a user's input."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from shapelearn._core.messages import Message, Piece


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the specimen and the cause."""


class DataWarning(UserWarning):
    """Input that can be used, but deserves a look."""


def refusal(*pieces: Piece) -> InputError:
    """An error about rows or landmarks of an array, which `within` and `named` can translate."""
    return InputError(Message(*pieces))


def warn(*pieces: Piece) -> None:
    warnings.warn(DataWarning(Message(*pieces)), stacklevel=3)


def message_of(fault: BaseException | str) -> Message:
    given = fault.args[0] if isinstance(fault, BaseException) and len(fault.args) == 1 else None
    return given if isinstance(given, Message) else Message(str(fault))


@contextmanager
def within(*, rows: Any = None, landmarks: Any = None) -> Iterator[None]:
    """For a block that sees only those rows or landmarks: its messages number them as in the whole array."""

    def renumbered(message: Message) -> Message:
        return message.within(rows=rows, landmarks=landmarks)

    with _errors_changed(renumbered):
        if landmarks is None:  # No warning about arrays names a row, and threads share the warning filters.
            yield
        else:
            with noted([], renumbered):
                yield


@contextmanager
def named(ids: Sequence[str], source: str) -> Iterator[None]:
    """Functions on arrays know a specimen only by its row, and the file as X."""
    with _errors_changed(lambda message: message.naming(ids, source)):
        yield


@contextmanager
def noted(log: list[str], change: Callable[[Message], Message] = Message) -> Iterator[None]:
    """Add the block's new warnings about data to the log, and give them, once each, when it ends."""
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    finally:
        for warning in caught:
            if warning.category is not DataWarning:
                warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
            elif (message := change(message_of(warning.message))) not in log:
                log.append(message)
                warnings.warn(DataWarning(message), stacklevel=4)


@contextmanager
def _errors_changed(change: Callable[[Message], Message]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(change(message_of(error))) from error
