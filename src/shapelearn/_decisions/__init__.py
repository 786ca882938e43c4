"""Probabilities and verdicts, as plain functions of new scores and the held-out record."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
