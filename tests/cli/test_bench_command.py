import signal
import sys
from pathlib import Path

import pytest

from tailbound.analysis.benchmark import timing


@pytest.fixture
def timed_by_name(monkeypatch):
    """Each command takes as many seconds as it says."""
    monkeypatch.setattr(timing.Timed, "_run_command", lambda self, command: float(command))


@pytest.mark.usefixtures("timed_by_name")
@pytest.mark.parametrize(
    ("line", "code", "word"), [("1 1", 0, "passed"), ("1 2", 1, "failed"), ("1 1 --max-pairs 3", 3, "undecided")]
)
def test_the_gate_sets_the_exit_code(shell, line, code, word):
    assert f"Gate {word} (required: below 5%)" in shell(f"bench {line} --require-below 5%", code).stdout


@pytest.mark.usefixtures("timed_by_name")
def test_an_assumption_asks_for_the_means(shell):
    assert "median change" in shell.json("bench 1 2")["statement"]
    assert "change in mean" in shell.json("bench 1 2 --low 0 --high 3")["statement"]
    assert "stated assumption" in shell.error("bench 1 2 --low 0")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_prints_what_is_known(shell, monkeypatch, number, code):
    times = [1.0] * 50

    def run(self, command):
        if not times:
            (signal.default_int_handler if number == signal.SIGINT else signal.getsignal(number))(number, None)
        return times.pop()

    monkeypatch.setattr(timing.Timed, "_run_command", run)
    assert "from 12 pairs" in shell("bench a b", code).stdout
    assert "before the first pair" in shell("bench a b", code).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")
def test_real_commands(shell):
    assert shell.json("bench 'echo a' 'echo b | cat' --max-pairs 2 --pairs-file pairs.csv")["n"] == 2
    assert len(Path("pairs.csv").read_text().splitlines()) == 3
    assert "exited with 7" in shell.error("bench true 'exit 7' --require-below 5%")
