"""Tell specimens apart by the shape of their landmarks.

The names in `__all__` are the public interface. Each loads its module on first use, which keeps the command
quick to start.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from shapelearn._version import __version__ as __version__

_MODULES = {
    "DataWarning": "_errors",
    "InputError": "_errors",
    "Specimens": "_specimens",
    "read": "_io",
    "write": "_io",
    "centroid_sizes": "_geometry.preshapes",
    "procrustes_distances": "_geometry.distances",
    "procrustes_fit": "_geometry.fits",
    "procrustes_mean": "_geometry.means",
    "resistant_fit": "_geometry.resistant",
    "GeneralizedProcrustes": "_geometry.generalized",
    "procrustes_kernel": "kernels._procrustes",
    "FisherMetric": "_learning.fisher",
    "WhiteningMetric": "_learning.whitening",
    "ProcrustesSVC": "_learning.svc",
    "ShapeClassifier": "_learning.classifier",
    "evaluate": "_evaluation.cross_validation",
    "load_model": "_storage.model_file",
    "save_model": "_storage.model_file",
    "predict": "_workflow.predicting",
    "train": "_workflow.training",
}
_PACKAGES = ("kernels", "plots", "preparation")

__all__ = [*_MODULES, *_PACKAGES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return _import_module(f"{__name__}.{name}")
        if name in _MODULES:
            return getattr(_import_module(f"{__name__}.{_MODULES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
