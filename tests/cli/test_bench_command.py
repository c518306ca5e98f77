import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tailbound as tb
from tailbound.analysis.benchmark import timing

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell")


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


@needs_posix
def test_real_commands(shell):
    assert shell.json("bench 'echo a' 'echo b | cat' --max-pairs 2 --pairs-file pairs.csv")["n"] == 2
    assert len(Path("pairs.csv").read_text().splitlines()) == 3
    assert "exited with 7" in shell.error("bench true 'exit 7' --require-below 5%")


def test_rare_slow_runs_are_named_and_do_not_pass(shell, monkeypatch):
    times = {"old": iter([1.0] * 999), "new": iter([1.0, 1.0, 1.0, 1.0, 10.0] * 200)}
    monkeypatch.setattr(timing.Timed, "_run_command", lambda self, command: next(times[command]))
    assert "slow runs of new, against its median: pair 2 (10.0×)" in shell("bench old new --require-below 5%", 3).stdout


@pytest.mark.usefixtures("timed_by_name")
def test_the_premise_points_to_processor_time_and_other_data_is_kept(shell):
    assert "Under one, use --clock cpu." in shell("bench 1 1 --max-pairs 1 --out page.md").stdout
    assert "does not hold the pairs" in shell.error("bench 1 1 --pairs-file page.md")
    assert "Median times: 1.00 s for old" in Path("page.md").read_text()


@needs_posix
@pytest.mark.parametrize(
    "line",
    [
        "./missing | cat",
        "./missing | yes | head -1",
        "./missing; true",
        "(./missing | cat) && true",
        "true | ./missing",
        "./missing && true; true",
        "for i in 1 2; do ./missing && true; done; true",
        'x="$(./missing | cat)"',
    ],
)
def test_any_failed_stage_or_step_is_refused(shell, line):
    assert "exited with 127" in shell.error(f"bench 'true | cat' '{line}'")
    with pytest.raises(tb.TailboundError, match="exited with 127"):
        tb.bench("true", line)


@needs_posix
def test_a_closed_pipe_and_a_handled_failure_are_no_errors(shell):
    shell("bench 'false || true' 'yes | head -1 && echo ${out}x >> runs' --max-pairs 1 --prepare 'echo p >> runs'")
    assert sorted(Path("runs").read_text().split()) == ["p"] * 6 + ["x"] * 3


@needs_posix
@pytest.mark.parametrize(
    "line",
    ["false && false || true; true", "if false && true; then :; fi; true", "{ false || true; } | cat", "a='&&;'"],
)
def test_a_failure_that_the_line_expects_is_no_error(line):
    assert tb.bench("true && true; true", line, max_pairs=1).n == 1


def holding_a_pipe(folder):
    """A command with a child of its own. Both keep a named pipe open for as long as they live."""
    os.mkfifo(folder / "alive")
    return "exec 3> alive; sleep 60 & echo started >&3; wait"


@needs_posix
def test_a_timeout_ends_the_command(shell):
    assert "still running after 0.2 seconds" in shell.error("bench 'sleep 600; true' true --timeout 0.2")
    late = "echo >> runs; [ $(wc -l < runs) -lt 6 ] || sleep 600"
    assert "from 2 pairs" in shell(f"bench true '{late}' --timeout 1", 2).stdout


@needs_posix
@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_no_process_or_file_outlives_a_signal(tmp_path, name, code):
    (tmp_path / "temporary").mkdir()
    line = f"echo > {{out}}; {holding_a_pipe(tmp_path)}"
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    words = [sys.executable, "-m", "tailbound", "bench", line, line]
    with subprocess.Popen(words, cwd=tmp_path, env=environment) as bench, (tmp_path / "alive").open() as alive:
        assert alive.readline() == "started\n"
        assert list((tmp_path / "temporary").iterdir())
        bench.send_signal(getattr(signal, name))
        assert select.select([alive], [], [], 30)[0]
        assert (alive.read(), bench.wait()) == ("", code)
    assert not list((tmp_path / "temporary").iterdir())
