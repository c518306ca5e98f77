import math

import numpy as np
import pytest

from tailbound.tables import table
from tailbound.tables.scan import Column, Scan


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes text or bytes to a file in the current folder, which is empty, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def read():
    """One column's values: a list, or a dict of lists if there are groups. The scan stays in `read.scan`."""

    def read(source=None, column=None, *, by=(), omit=False, support=(-math.inf, math.inf), **options):
        pooling = {name: options.pop(name) for name in ("per_unit",) if name in options}
        scanning = {name: options.pop(name) for name in ("apart",) if name in options}
        asked = Column(column, nan_policy="omit" if omit else "raise", support=support, **pooling)
        read.scan = Scan(table.read(source, **options), [asked], by=by, by_arrival=True, **scanning)
        groups = {}
        for batch in read.scan.batches():
            for label, (values,) in batch.split().items():
                groups.setdefault("/".join(label), []).extend(values[~np.isnan(values)].tolist())
        return groups if by else groups[""]

    return read


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a file of a few thousand rows take the paths of a huge one."""
    monkeypatch.setattr("tailbound.tables.formats.text.BLOCK_BYTES", 2048)
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", 128)
