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
from tailbound.cli.app import app
from tailbound.tables.scan import Scan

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
def watching(state, values, *flags, held=0):
    """A real process on a pipe that stays open, once it has saved all the values."""
    line = [sys.executable, "-m", "tailbound", *WATCH.split(), "--json", "--state", state, *flags]
    with subprocess.Popen(
        line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            process.stdin.write("x\n" + lines(values))
            process.stdin.flush()
            deadline = time.monotonic() + 60
            while not (Path(state).exists() and tb.load(state).n == held + len(values)):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("text", [lines(X), "x\n" + lines(X), "".join(f'{{"x": {value}}}\n' for value in X)], ids=len)
def test_a_pipe_gives_the_monitors_interval(shell, text):
    assert_is_that_of(shell.json(WATCH, stdin=text), X)


def test_it_stops_at_the_first_row_within_the_margin(shell):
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
        ("--require-below 0.2", np.repeat(X[:500], 10), "not independent"),
        ("", [0] * 300 + [1] * 3000, "sorted"),
        ("--independent", [0] * 300 + [1] * 3000, "No one mean fits"),
        ("", [0.5, 0.25, 7], "is 7"),
        ("", [], "no rows"),
        ("--tail fit", X, "stated assumption"),
        ("--margin 0.1 --side upper", X, "two-sided"),
    ],
)
def test_bad_streams_are_refused(shell, flags, values, message):
    assert message in shell.error(f"{WATCH} {flags}", lines(values))


def test_blocks_and_an_assumption_from_history(shell):
    shell.csv(x=np.repeat(X, 10))
    record = shell.json("watch --block 100 --tail-from data.csv", stdin=lines(np.repeat(X[:500], 10)))
    assert (record["n"], record["guaranteed"]) == (50, False)
    assert "--block" in shell.error(f"{WATCH} --block 12", lines(np.repeat(X[:30], 10)))


def test_a_quantile_s_blocks_get_the_same_random_rows_however_the_runs_are_cut(shell):
    line = "watch --q 0.5 --block 10 --state"
    whole = shell.json(f"{line} whole.json", stdin=lines(X[:600]))
    for start in (0, 200):
        shell(f"{line} cut.json", stdin=lines(X[start : start + 200]))
    assert "already holds" in shell.error(f"{line} cut.json", lines(X[:200]))
    assert shell.json(f"{line} cut.json --replay", stdin=lines(X[:600])) == whole


def test_a_file_that_is_read_again_is_not_counted_again(shell):
    line = f"{WATCH} data.csv --state state.json"
    shell.csv(x=X[:1000])
    shell(line)
    shell.csv(x=X[:3000])
    assert "holds 1,000 rows.\n  If the input starts again with those rows, use --replay" in shell.error(line)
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


def test_it_keeps_a_second_process_out_and_resumes_after_being_killed(shell):
    with watching("state.json", X[:1234]) as process:
        assert "in use" in shell.error(f"{WATCH} --state state.json", lines(X[1234:]))
        process.kill()
    result = shell(f"{WATCH} --state state.json --json", stdin=lines(X[1234:]))
    assert "holds 1,234 rows" in result.stderr
    assert_is_that_of(json.loads(result.stdout), X)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_request_to_end_prints_the_last_interval(shell, number, code):
    # A shell's background job ignores Ctrl-C, and its children would too.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with watching("state.json", X[:50]) as process:
        signal.signal(signal.SIGINT, usual)
        process.send_signal(number)
        assert_is_that_of(json.loads(process.stdout.read()), X[:50])
        assert process.wait() == code


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("", "y\n" + lines(X[500:]), "values of 'x', not 'y'"),
        ("--block 10", "x\n" + lines(X[500:]), "no block"),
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


@pytest.mark.parametrize("source", ["", "data.csv"])
@pytest.mark.parametrize("bad", ["timeout", 7])
def test_the_rows_before_a_bad_one_are_saved(shell, source, bad):
    Path("data.csv").write_text(text := lines([*X[:500], bad, *X[500:600]]))
    assert "row 501" in shell.error(f"{WATCH} {source} --state state.json", text)
    assert tb.load("state.json").interval == monitored(X[:500])


SORTED_COINS = [0] * 4500 + [1] * 500


@pytest.mark.parametrize("values", [np.sort(X), SORTED_COINS, np.repeat(X[:500], 10)], ids=["sorted", "0/1", "alike"])
@pytest.mark.parametrize("earlier", [0, 100])
@pytest.mark.parametrize("source", ["", "data.csv"])
def test_refused_rows_pass_no_gate_and_are_not_saved(shell, values, earlier, source):
    if earlier:
        shell(f"{WATCH} --state state.json", stdin=lines(X[-earlier:]))
    shell.csv(x=values)
    shell.error(f"{WATCH} {source} --state state.json --new-rows --require-below 0.48", lines(values))
    assert tb.load("state.json").n == earlier


def test_a_refusal_takes_back_what_was_saved_on_the_way(shell):
    with watching("state.json", [0] * 300) as process:
        process.communicate(lines([1] * 300))
        assert process.returncode == 2
    assert tb.load("state.json").n == 0


def test_a_moved_mean_takes_back_the_run(shell):
    message = shell.error(f"{WATCH} --independent --state state.json", lines([0] * 300 + [1] * 3000))
    assert "keeps none of this run's rows" in message
    assert tb.load("state.json").n == 0


def test_a_sorted_file_in_short_runs_is_refused(shell):
    line, values = f"{WATCH} --state state.json --require-below 0.99", np.sort(X)
    shell(line, 3, lines(values[:5]))
    shell(line, 3, lines(values[5:10]))
    assert "sorted" in shell.error(line, lines(values[10:15]))


def test_a_gate_waits_for_the_check_of_order(shell):
    line = f"{WATCH} --require-below 2"
    assert "needs 11" in shell(line, 3, lines(X[:10])).stdout
    assert shell.json(line, 0, lines(X))["n"] == 11
    assert shell.json(f"{line} --independent", 0, lines(X))["n"] == 1
    assert "are sorted" in shell(line, 3, lines([0] * 99 + [1])).stdout


@pytest.mark.parametrize(("rest", "code"), [([1] * 500, 2), ([], 0)], ids=["sorted", "all equal"])
def test_a_slow_pipe_of_equal_rows_decides_nothing_until_it_ends(shell, rest, code):
    with watching("state.json", [0] * 500, "--require-below", "0.1") as process:
        assert "--independent" in process.stderr.readline()
        process.communicate(lines(rest))
        assert process.returncode == code


@pytest.mark.parametrize(("flags", "code"), [("data.csv", 2), ("", 3), ("--independent", 0)])
def test_a_horizon_within_the_head_of_a_sorted_input_passes_no_gate(shell, flags, code):
    shell.csv(x=[0] * 500 + [1] * 500 * bool(code == 2))
    shell(f"{WATCH} {flags} --horizon 500 --require-below 0.1", code, Path("data.csv").read_text())


def test_an_input_that_breaks_off_still_has_its_result(shell, monkeypatch, capsys):
    def breaking(scan):
        yield from whole(scan)
        raise OSError(5, "Input/output error")

    whole = Scan.batches
    monkeypatch.setattr(Scan, "batches", breaking)
    shell.csv(x=X)
    with pytest.raises(OSError, match="Input/output"):
        app([*WATCH.split(), "data.csv", "--json", "--state", "state.json"])
    assert_is_that_of(json.loads(capsys.readouterr().out), X)
    assert tb.load("state.json").n == len(X)


def test_good_rows_before_a_contradicting_one_are_kept(shell):
    message = shell.error("watch --tail subgaussian:sigma=1 --state state.json", lines([*X[:555], 1e6, *X[555:]]))
    assert "number 556" in message
    assert tb.load("state.json").n == 555


def test_an_unfinished_last_line_is_held_back(shell):
    line = "watch data.csv --low 0 --high 1000 --state state.json --replay"
    Path("data.csv").write_text("x\n" + lines(X[:50]) + "4")
    assert shell.json(line)["n"] == 50
    Path("data.csv").write_text("x\n" + lines(X[:50]) + "456\n")
    assert shell.json(line)["estimate"] == pytest.approx((X[:50].sum() + 456) / 51)


def test_json_on_one_line_is_not_held_back(shell):
    Path("data.json").write_text(json.dumps(X[:50].tolist()))
    assert_is_that_of(shell.json(f"{WATCH} data.json --state state.json"), X[:50])


def test_a_failed_save_is_reported_and_the_interval_printed(shell, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    result = shell(f"{WATCH} --state state.json --json", 74, lines(X))
    assert result.stderr.startswith("The state is not saved. Cannot write state.json: No space")
    assert_is_that_of(json.loads(result.stdout), X)


def test_the_estimate_is_inside_its_interval(shell):
    values = [*np.random.default_rng(0).normal(size=5010), 3000]
    record = shell.json("watch --tail finitevariance:variance=1", stdin=lines(values))
    assert record["low"] <= record["estimate"] <= record["high"]


def test_a_fitted_state_of_the_first_release_keeps_its_assumption(shell):
    Path("state.json").write_bytes((Path(__file__).parents[1] / "storage/saved/watch-v1.json").read_bytes())
    shell.csv(ms=np.random.default_rng(0).exponential(5, 3000))
    line = "watch --low 0 --tail-from data.csv --state state.json"
    record = shell.json(line, stdin="")
    assert (record["n"], record["low"], record["high"]) == pytest.approx((500, 0.94594984, 1.26838055))
    assert "values of 'ms'" in shell.error(line, "usd\n1\n")
    # That release may have saved rows that it then refused.
    shell(f"{line} --require-below 2", 3, "")
    record = shell.json(f"{line} --require-below 2", stdin=lines(2 * X))
    assert (record["n"], record["tail"]["sigma"], record["guaranteed"]) == (511, 0.459, False)


def test_a_repeat_is_noticed_in_a_slow_pipe(shell):
    shell(f"{WATCH} --state state.json", stdin=lines(X[:100]))
    with watching("state.json", X[:20], held=100) as process:
        _, message = process.communicate(lines(X[20:]))
    assert "already holds" in message
    assert tb.load("state.json").n == 100


def test_the_record_counts_the_rows_that_were_left_out(shell):
    shell.csv(x=[*X[:50], "", "", ""], y=X[:53])
    record = shell.json(f"{WATCH} data.csv --paired x y --omit-missing --require-below 5%", 3)
    assert (record["n"], record["omitted"], record["quantity"]) == (50, 3, "the mean of 'y - 1.05 * x'")


def test_no_lock_is_left_beside_what_cannot_be_a_state(shell):
    Path("folder").mkdir()
    assert "not saved state" in shell.error(f"{WATCH} --state folder", "1\n")
    assert list(Path().iterdir()) == [Path("folder")]
