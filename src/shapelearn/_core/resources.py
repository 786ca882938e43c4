"""Threads and memory."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from shapelearn._core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_reserved = ContextVar("threads", default=0)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS is only found once it is loaded.

    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    return _reserved.get() or min((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def one_blas_thread(*, threads: int = 0) -> Iterator[None]:
    """`threaded_map` may still use so many threads, since its results do not depend on them."""
    token = _reserved.set(threads)
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _reserved.reset(token)


def threaded_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over as many threads as BLAS may use, while BLAS itself is held to one.

    So the usual limits (OMP_NUM_THREADS, threadpoolctl, joblib's) apply, and nested calls run serially.
    """
    items = list(items)
    threads = min(allowed_threads(), len(items))
    if threads < 2:
        return [function(item) for item in items]
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def row_blocks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


@cache
def total_memory() -> float:
    """Bytes that the machine, or its container, has; infinite where the system does not say."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_memory(size: float, purpose: str, remedy: str) -> None:
    """Refuse, before allocating, what cannot fit."""
    if size > total_memory():
        raise InputError(
            f"{purpose} needs {size / 1e9:,.1f} GB of memory, and this machine has "
            f"{total_memory() / 1e9:,.1f} GB. {remedy}"
        )
