"""The hardware and the versions that the times were measured with."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

from tailbound.core.parallel import cores

PACKAGES = "numpy", "scipy", "duckdb", "pyarrow", "tea-tasting", "ville", "river"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()


def report(data: Path) -> str:
    return f"""Measured on {cores()} cores of {processor()}, with Python {platform.python_version()},
{", ".join(f"{name} {version(name)}" for name in PACKAGES)}.
"""
