"""A weighted sum of the means of independent samples, and what rests on it: strata and proxies."""

import lazy_loader

# The names in __init__.pyi load on first use, so an analysis without strata loads none of these engines.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
