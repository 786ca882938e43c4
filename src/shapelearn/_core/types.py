"""Array aliases."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# NumPy's stubs lose the element type in most arithmetic, so the docstrings give it, with the shape.
Array: TypeAlias = NDArray[Any]
