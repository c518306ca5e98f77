import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb

UNIT = tb.Bounded(0, 1)
WATCH = "watch --low 0 --high 1"
X = np.random.default_rng(2).random(5000)


def lines(values):
    return "".join(f"{value}\n" for value in values)


def monitored(values):
    monitor = tb.Monitor(UNIT)
    monitor.update(values)
    return monitor.interval


def assert_is_that_of(record, values):
    expected = monitored(values)
    assert (record["n"], record["low"], record["high"]) == pytest.approx((len(values), expected.low, expected.high))


@contextmanager
def watching(state, values):
    """A real process on a pipe that stays open, once it has saved all the values."""
    line = [sys.executable, "-m", "tailbound", *WATCH.split(), "--json", "--state", state]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write("x\n" + lines(values))
            process.stdin.flush()
            deadline = time.monotonic() + 60
            while not (Path(state).exists() and tb.load(state).n == len(values)):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("text", [lines(X), "x\n" + lines(X), "".join(f'{{"x": {value}}}\n' for value in X)], ids=len)
def test_a_pipe_gives_the_monitors_interval(shell, text):
    assert_is_that_of(shell.json(WATCH, stdin=text), X)


@pytest.mark.parametrize("read_size", [64, 1 << 16])
def test_it_stops_at_the_first_row_within_the_margin(shell, monkeypatch, read_size):
    monkeypatch.setattr("tailbound.io.text._SNIFFED_BYTES", read_size)
    sequence = tb.mean_sequence(X, UNIT)
    first = int(np.argmax(sequence.high - sequence.low <= 0.1)) + 1
    assert_is_that_of(shell.json(f"{WATCH} --margin 0.05", stdin=lines(X)), X[:first])


@pytest.mark.parametrize(("gate", "code"), [("below 0.6", 0), ("above 0.6", 1), ("below 0.5", 3)])
def test_it_stops_when_the_gate_is_decided(shell, gate, code):
    assert (shell.json(f"{WATCH} --require-{gate}", code, lines(X))["n"] == len(X)) == (code == 3)


@pytest.mark.parametrize(
    ("flags", "values", "message"),
    [
        ("--require-below 0.2", np.sort(X), "sorted"),
        ("--require-below 0.2", np.repeat(X[:500], 10), "Neighbouring rows"),
        ("", [0] * 300 + [1] * 3000, "No one mean fits"),
        ("", [0.5, 0.25, 7], "row 3: 'column1' is 7"),
        ("", [], "no rows"),
        ("--tail fit", X, "stated assumption"),
        ("--margin 0.1 --side upper", X, "two-sided"),
    ],
)
def test_bad_streams_are_refused(shell, flags, values, message):
    assert message in shell.error(f"{WATCH} {flags}", lines(values))


def test_blocks_and_an_assumption_from_history(shell):
    shell.csv(x=np.repeat(X, 10))
    record = shell.json("watch --block 10 --tail-from data.csv", stdin=lines(np.repeat(X[:500], 10)))
    assert (record["n"], record["guaranteed"]) == (500, False)


def test_a_file_that_is_read_again_is_not_counted_again(shell):
    line = f"{WATCH} data.csv --state state.json"
    shell.csv(x=X[:1000])
    shell(line)
    shell.csv(x=X[:3000])
    assert "holds 1,000 rows. Add --replay" in shell.error(line)
    assert_is_that_of(shell.json(f"{line} --replay"), X[:3000])
    shell.csv(x=X[3000:])
    assert "fewer rows" in shell.error(f"{line} --replay")
    assert_is_that_of(shell.json(f"{line} --new-rows"), X)


def test_a_state_that_does_not_fit_is_left_alone(shell):
    state = Path("state.json")
    shell(f"{WATCH} --state state.json", stdin=lines(X[:100]))
    saved = state.read_bytes()
    assert "--delta 0.05" in shell.error(f"{WATCH} --state state.json --delta 0.2", "1\n")
    assert state.read_bytes() == saved
    state.write_bytes(saved[:-20])
    assert "state.json" in shell.error(f"{WATCH} --state state.json", "1\n")
    assert state.read_bytes() == saved[:-20]
    state.unlink()
    tb.save(tb.summarize([1]), state)
    assert "not a monitor" in shell.error(f"{WATCH} --state state.json", "1\n")


def test_it_resumes_after_being_killed(shell):
    with watching("state.json", X[:1234]) as process:
        process.kill()
    result = shell(f"{WATCH} --state state.json --json", stdin=lines(X[1234:]))
    assert "holds 1,234 rows" in result.stderr
    assert_is_that_of(json.loads(result.stdout), X)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_prints_the_last_interval(shell):
    # A shell's background job ignores Ctrl-C, and its children would too.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with watching("state.json", X[:50]) as process:
        signal.signal(signal.SIGINT, usual)
        process.send_signal(signal.SIGINT)
        assert_is_that_of(json.loads(process.stdout.read()), X[:50])
        assert process.wait() == 130


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("", "y\n" + lines(X[500:]), "values of 'x', not 'y'"),
        ("--block 10", "x\n" + lines(X[500:]), "no --block"),
        ("--replay", "x\n" + lines(X[500:]), "does not start with the 500 rows"),
        ("", "x\n" + lines(X), "already holds"),
    ],
    ids=["column", "block", "other rows", "same rows"],
)
def test_a_state_is_not_resumed_with_the_wrong_rows(shell, flags, text, message):
    shell(f"{WATCH} --state state.json", stdin="x\n" + lines(X[:500]))
    saved = Path("state.json").read_bytes()
    assert message in shell.error(f"{WATCH} --state state.json {flags}", text)
    assert Path("state.json").read_bytes() == saved


def test_the_rows_before_a_bad_one_are_saved(shell):
    assert "row 501" in shell.error(f"{WATCH} --state state.json", lines([*X[:500], "timeout", *X[500:600]]))
    assert tb.load("state.json").interval == monitored(X[:500])
