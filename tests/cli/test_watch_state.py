"""States of every release carry on whole, and only under their own question."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb

SAVED = Path(__file__).parents[1] / "storage/saved/watch"
UNIT, RANGE = tb.Bounded(0, 1), "--low 0 --high 1"
# The samples hold the first of these rows, which no library's generator can change.
ROW = np.arange(1, 841)
TABLE = {
    "x": np.round(ROW**3 * 618 % 1009 / 1009, 3),
    "y": np.round(ROW**3 * 271 % 1013 / 1013, 3),
    "arm": np.array(["a", "b"])[ROW**2 % 1009 % 2],
}
ARMS = "--by arm --split a=1,b=1"
SEVERAL = f"--column x --column y --q 0.5 {ARMS}"
#: Each sample's flags and rows. The second was started by 0.1.0, and carried on by 0.2.0.
SAMPLES = {
    "blocks-v1": (f"--column x {RANGE} --block 7", 280),
    "blocks-v1-then-v2": (f"--column x {RANGE} --block 7", 420),
    "blocks-v2": (f"--column x {RANGE} --block 7", 280),
    "pairs-v2": (f"--paired x y {RANGE} --require-below 5%", 280),
    "arms-v2": (f"--column x {RANGE} {ARMS}", 280),
    "drift-v2": (f"--column x {RANGE} --drift --horizon 9000", 280),
    "quantile-v2": ("--column x --q 0.5 --block 7", 280),
    "looks-v3": (SEVERAL, 280),
}


def rows(start=0, stop=None):
    return {name: values[start:stop] for name, values in TABLE.items()}


def text(shell, *span):
    shell.csv(**rows(*span))
    return Path("data.csv").read_text()


def numbers(record):
    return [record["rows"], *(each[end] for each in record["results"] for end in ("low", "high"))]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_state_of_any_release_carries_on(shell, name):
    (flags, held), code = SAMPLES[name], 3 if "require" in SAMPLES[name][0] else 0
    shutil.copy(SAVED / f"{name}.json", "state.json")
    line, whole = f"watch {flags} --state state.json", numbers(shell.json(f"watch {flags}", code, text(shell)))
    # 0.2.0 picked other rows of the quantile's blocks.
    tolerance = {"abs": 0.15} if name == "quantile-v2" else {"rel": 1e-9}
    assert "already holds" in shell.error(line, text(shell))
    shell(f"{line} --replay", code, text(shell, 0, held))
    shell(line, code, text(shell, held, 700))
    assert json.loads(Path("state.json").read_text())["version"] == 3
    assert "no replay" in shell.error(f"{line} --replay", text(shell, 7))
    assert "already holds" in shell.error(line, text(shell))
    assert numbers(shell.json(f"{line} --replay", code, text(shell))) == pytest.approx(whole, **tolerance)


def test_python_replays_the_blocks_of_the_first_release(tmp_path):
    state, table = shutil.copy(SAVED / "blocks-v1.json", tmp_path), tb.read(TABLE, block=7)
    resumed = tb.watch(table, tb.Mean("x", UNIT), state=state, replay=True)
    assert resumed.get().low == pytest.approx(tb.watch(table, tb.Mean("x", UNIT)).get().low)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (f"--column x {RANGE} --where 'y < 0.5'", f"--column x {RANGE} --where 'y > 0.5'", "--where 'y < 0.5'"),
        (f"--column x {RANGE} --where 'y < 0.5'", f"--column x {RANGE}", "another where"),
        (f"--column x {RANGE}", f"--column x {RANGE} --where 'y < 0.5'", "no where"),
        (f"--column x {RANGE} {ARMS}", f"--column x {RANGE} --by lower(arm) --split a=1,b=1", "--by arm"),
        ("--column x --cap 0.5 --low 0", "--column x --cap 0.6 --low 0", "--cap 0.5"),
        ("--column x --cap 1 --low 0", f"--column x {RANGE}", "--cap 1"),
        (SEVERAL, f"--column x --q 0.5 {ARMS}", "other metrics"),
        (SEVERAL, f"{SEVERAL} --require-below 1", "other metrics or gates"),
        (SEVERAL, f"{SEVERAL} --delta 0.1", "--delta 0.05"),
        (SEVERAL, SEVERAL.replace("a=1", "a=2"), "--split a=50,b=50"),
        (SEVERAL, f"--column x {RANGE} {ARMS}", "another kind"),
    ],
)
def test_another_question_is_refused(shell, first, second, message):
    shell(f"watch {first} --state state.json", stdin=text(shell, 0, 280))
    saved = Path("state.json").read_bytes()
    assert message in shell.error(f"watch {second} --state state.json", text(shell, 280))
    assert Path("state.json").read_bytes() == saved


def test_python_refuses_other_rows_too(tmp_path):
    options = {"metrics": tb.Mean("x", UNIT), "state": tmp_path / "s", "replay": False}
    tb.watch(tb.read(rows(0, 280), where="y < 0.5"), **options)
    with pytest.raises(tb.TailboundError, match="another where"):
        tb.watch(rows(280), **options)


def test_sequences_and_planned_looks_resume_together(tmp_path):
    metrics = {name: tb.Mean(name, tb.Capped(0.99, low=0), require_above=0.49, require_below=0.51) for name in "xy"}
    metrics["ratio"] = tb.Ratio("x", "y", UNIT, denominator_tail=UNIT)
    tb.watch(rows(0, 333), metrics, state=tmp_path / "s")
    reordered = dict(reversed(metrics.items()))
    resumed, whole = tb.watch(rows(333), reordered, state=tmp_path / "s", replay=False), tb.watch(TABLE, metrics)
    assert resumed.n == whole.n == 840
    for name in metrics:
        assert resumed.get(name).low == pytest.approx(whole.get(name).low)


def test_the_split_is_tested_over_all_runs(shell):
    rng, line = np.random.default_rng(0), f"watch data.csv {RANGE} {ARMS} --state state.json --new-rows"
    for code in (0, 0, 2):
        shell.csv(x=rng.random(1000), arm=rng.permutation(["a"] * 533 + ["b"] * 467))
        result = shell(line, code)
    assert "Sample ratio mismatch" in result.stderr


def test_the_draft_of_a_save_that_was_killed_is_removed_and_no_other_file(tmp_path):
    draft, others = tmp_path / ".s[1].0123abcd.tmp", [tmp_path / ".s[1].notes.tmp", tmp_path / ".s1.0123abcd.tmp"]
    for each in (draft, *others):
        each.touch()
    tb.watch(TABLE, tb.Mean("x", UNIT), state=tmp_path / "s[1]")
    assert [each.exists() for each in (draft, *others)] == [False, True, True]


def test_the_split_that_is_suggested_for_resuming_works(tmp_path):
    metric, options = tb.Quantile("x", 0.5), {"by": "arm", "baseline": "a", "state": tmp_path / "s", "replay": True}
    tb.watch(TABLE, metric, split={"a": 1, "b": 1}, **options)
    with pytest.raises(tb.TailboundError, match="another split") as refusal:
        tb.watch(TABLE, metric, split={"a": 3, "b": 2}, **options)
    assert tb.watch(TABLE, metric, **refusal.value.remedies[0].options, **options).n == len(ROW)
