"""Makes a command start sooner."""

import importlib.util
import sys

# SciPy imports every part of NumPy. These two take a tenth of a short run, and no command uses them.
_UNUSED_IN_NUMPY = ("f2py", "testing")


def defer_unused_imports() -> None:
    """They are still imported if anything does use them."""
    import numpy as np

    for name in _UNUSED_IN_NUMPY:
        if f"numpy.{name}" not in sys.modules and (spec := importlib.util.find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
