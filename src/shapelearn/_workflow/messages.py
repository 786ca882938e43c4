"""Keeping warnings for the report, and making errors name specimens by id."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from shapelearn._errors import DataWarning, InputError
from shapelearn._specimens import Specimens
from shapelearn._validation import specimen_name


@contextmanager
def noted(heard: list[str]) -> Iterator[None]:
    """Add the block's new warnings about data to `heard`, and give them, once each, when it ends."""
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    finally:
        for warning in caught:
            message = str(warning.message)
            if message not in heard:
                if warning.category is DataWarning:
                    heard.append(message)
                warnings.warn(message, warning.category, stacklevel=4)


@contextmanager
def named_as(specimens: Specimens) -> Iterator[None]:
    """Functions on arrays know a specimen only by its row, and the file as X."""

    def named(match: re.Match[str]) -> str:
        row = int(match[1]) - 1
        return specimen_name(row, specimens.ids) if row < len(specimens) else match[0]

    try:
        yield
    except InputError as error:
        message = re.sub(r"\bspecimen (\d+)\b", named, re.sub(r"^(X|y): ", "", str(error)))
        prefix = "" if message.startswith(specimens.source) else f"{specimens.source}: "
        raise InputError(prefix + message) from error
