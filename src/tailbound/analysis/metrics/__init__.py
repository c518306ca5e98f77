"""What to measure: each metric declares the columns that it needs, and turns their samples into a result."""

import lazy_loader

# The names in __init__.pyi load on first use, each with the engines that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
