"""Between a fitted model and its description: plain JSON values that refer to numbered arrays."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shapelearn._core import Array, InputError
from shapelearn._storage.schema import KINDS

NUMERIC_KINDS = "biufc"
_NAMES = {kind.type: name for name, kind in KINDS.items()}


def encode(model: object) -> tuple[Any, list[Array]]:
    """The description and its arrays. An array that is used twice is listed once."""
    arrays: dict[int, tuple[int, Array]] = {}

    def fields(value: object, names: list[str]) -> dict[str, Any]:
        return {name: describe(getattr(value, name)) for name in names}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | range):
            return [describe(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": describe(list(value))}
        if isinstance(value, Mapping):
            return {"mapping": [describe(list(pair)) for pair in value.items()]}
        if isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value.index):
            return describe(value.to_dict())
        if type(value) in _NAMES:
            name = _NAMES[type(value)]
            _, arguments, learnt = KINDS[name]
            described = {"kind": name, "arguments": fields(value, arguments)}
            fitted = learnt and hasattr(value, learnt[0])
            return described | {"learnt": fields(value, learnt)} if fitted else described
        if not hasattr(value, "__array__"):
            raise InputError(
                f"The model cannot be saved, because it holds a {type(value).__name__}. A model file holds "
                "only the steps in shapelearn.preparation, shapelearn's metric learners, and labels that are "
                "text or numbers."
            )
        array = np.asarray(value)
        if array.dtype.kind in NUMERIC_KINDS:
            return {"array": arrays.setdefault(id(array), (len(arrays), array))[0]}
        return {"texts" if array.dtype.kind == "U" else "objects": describe(array.tolist())}

    return describe(model), [array for _, array in arrays.values()]


def decode(description: Any, array: Callable[[int], Array]) -> Any:
    """Build only the kinds in the schema. Anything else raises KeyError, TypeError or ValueError."""

    def fields(given: dict[str, Any], names: list[str]) -> dict[str, Any]:
        if set(given) != set(names):
            raise ValueError(f"expected the fields {names}, found {list(given)}")
        return {name: build(given[name]) for name in names}

    def build(value: Any) -> Any:
        match value:
            case list():
                return [build(item) for item in value]
            case {"float": str(text)}:
                return float(text)
            case {"tuple": list(items)}:
                return tuple(build(items))
            case {"mapping": list(pairs)}:
                return dict(build(pairs))
            case {"array": int(number)}:
                return array(number)
            case {"texts": list(items)}:
                return np.array(items, dtype=str)
            case {"objects": list(items)}:
                return np.array(build(items), dtype=object)
            case {"kind": str(name), "arguments": dict(given)}:
                type_, arguments, learnt = KINDS[name]
                built = type_(**fields(given, arguments))
                if "learnt" in value:
                    vars(built).update(fields(value["learnt"], learnt))
                return built
            case dict():
                raise ValueError(f"unknown entry {list(value)}")
        return value

    return build(description)
