"""The estimators of a mean, one file for each kind of design."""

import lazy_loader

# The names in __init__.pyi load on first use, so an analysis loads the engines of its own design alone.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
