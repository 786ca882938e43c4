"""Tell specimens apart by the shape of their landmarks.

The names in `__all__` are the public interface. Each loads its module on first use, which keeps the command
quick to start. `__init__.pyi` lists them, for the loader and for type checkers alike.
"""

import lazy_loader as _lazy_loader

from shapelearn._version import __version__ as __version__

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
