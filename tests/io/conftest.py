import pytest

from tailbound.io.samples import read_values
from tailbound.io.scan import Request, Scan
from tailbound.io.table import Hints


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
    """The first column's values: a list, or a dict of lists if there are groups. The scan stays in `read.scan`."""

    def read(*files, column=None, hints=None, **settings):
        read.scan = Scan(
            Request(files=files, columns=[column] if column else (), hints=Hints(**hints or {}), **settings)
        )
        groups = {label: values[0].tolist() for label, values in read_values(read.scan).items()}
        return groups if "by" in settings else groups[""]

    return read


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a file of a few thousand rows take the paths of a huge one."""
    monkeypatch.setattr("tailbound.io.text.BLOCK_BYTES", 2048)
    monkeypatch.setattr("tailbound.io.parquet.PIECE_CELLS", 128)
