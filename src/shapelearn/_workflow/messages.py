"""Keeping warnings for the report, and making errors name specimens by id."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from shapelearn._errors import DataWarning, InputError, listed
from shapelearn._specimens import Specimens
from shapelearn._types import Array
from shapelearn._validation import specimen_name, with_specimens_renamed


@contextmanager
def noted(heard: list[str], kept: Array | None = None) -> Iterator[None]:
    """Add the block's new warnings about data to `heard`, and give them, once each, when it ends.

    Steps know a landmark only by its place among those `kept`; their messages get the file's numbers.
    """

    def renumbered(message: object) -> str:
        def numbers(match: re.Match[str]) -> str:
            places = [int(number) - 1 for number in match[1].split(", ")]
            return match[0] if kept is None else f"andmark {listed(kept[places] + 1)}{match[2]}"

        return re.sub(r"andmark (\d+(?:, \d+)*)((?: and \d+ more)?) of the \d+ in use", numbers, str(message))

    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            yield
    except InputError as error:
        raise InputError(renumbered(error)) from error
    finally:
        for warning in caught:
            message = renumbered(warning.message)
            if message not in heard:
                if warning.category is DataWarning:
                    heard.append(message)
                warnings.warn(message, warning.category, stacklevel=4)


@contextmanager
def named_as(specimens: Specimens) -> Iterator[None]:
    """Functions on arrays know a specimen only by its row, and the file as X."""
    try:
        yield
    except InputError as error:
        message = re.sub(r"^(X|y): ", "", str(error))
        message = with_specimens_renamed(message, len(specimens), partial(specimen_name, ids=specimens.ids))
        prefix = "" if message.startswith(specimens.source) else f"{specimens.source}: "
        raise InputError(prefix + message) from error
