"""Writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from shapelearn._core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` only if the block ends without an error."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file() and not target.is_dir():
            yield target  # A pipe or a device, which renaming would destroy.
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}.") from error
