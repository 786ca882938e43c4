"""From prepared landmarks to a score for each class: feature blocks, members and their average."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
