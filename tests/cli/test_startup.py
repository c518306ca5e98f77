import subprocess
import sys

_COMMAND = """
import contextlib, sys
from tailbound.cli import main
with contextlib.suppress(SystemExit):
    main()
print("loaded:", *(name for name in ("duckdb", "pandas", "matplotlib", "numpy.f2py.rules") if name in sys.modules))
import numpy.testing
numpy.testing.assert_equal(1, 1)
"""


def test_a_small_csv_file_loads_no_library_that_it_does_not_need(tmp_path):
    (file := tmp_path / "x.csv").write_text("city,x\nOslo,1\nRome,0\nOslo,0\n")
    output = subprocess.check_output([sys.executable, "-c", _COMMAND, "mean", file, "--low=0", "--high=1"], text=True)
    assert "95%" in output
    assert output.endswith("loaded:\n")
