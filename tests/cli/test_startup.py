import subprocess
import sys

import pytest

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


_OPTIONAL = (
    *("rich", "charset_normalizer", "openpyxl", "sympy", "scipy.stats"),
    *("cli.commands.watch", "analysis.benchmark", "analysis.experiment", "analysis.explore", "analysis.leaderboard"),
    *("analysis.layouts.output", "analysis.metrics.quantile", "analysis.metrics.ratio", "analysis.metrics.shift"),
    *("inference.comparison.covariate", "inference.sequential.drift", "inference.weighted.strata"),
    *("learning", "plots", "reports.benchmarks", "reports.theory"),
)


@pytest.mark.parametrize("command", [["mean"], ["compare", "--by=arm"]], ids=lambda command: command[0])
def test_a_plain_command_loads_no_optional_part(tmp_path, command):
    (file := tmp_path / "x.csv").write_text("arm,x\nA,1\nB,0\nB,1\nA,0\n")
    program = "import atexit, sys, tailbound.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    output = subprocess.check_output([sys.executable, "-c", program, *command, file, "--low=0", "--high=1"], text=True)
    loaded = {name.removeprefix("tailbound.") for name in output.splitlines()[-1].split()}
    assert "analysis.analyze" in loaded
    assert not loaded & set(_OPTIONAL)
