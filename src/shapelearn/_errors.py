"""The error and the warning that describe a user's input."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the specimen and the cause."""


class DataWarning(UserWarning):
    """Input that can be used, but deserves a look."""


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items for a message, cutting a long list short."""
    words = [str(item) for item in items]
    shown = ", ".join(words[:most])
    return shown if len(words) <= most else f"{shown} and {len(words) - most} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
