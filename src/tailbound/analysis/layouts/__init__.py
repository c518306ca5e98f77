"""What a tool's output means for an analysis: its groups, units, pairs and gates. See docs/tools.md."""

import lazy_loader

# The names in __init__.pyi load on first use, so a plain table loads no layout of a tool.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
