"""The commands as a shell over `analyze`: several columns and groups, files as groups, reports and plans."""

import shlex
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import tailbound as tb
from tailbound.cli.flags import as_flags

FLAGS = "--low 0 --tail subweibull:gamma=1,sigma=3"
TAIL = tb.SubWeibull(gamma=1, sigma=3).within(low=0)
RNG = np.random.default_rng(0)
N = 4000
USERS = {
    "arm": RNG.choice(["A", "B"], N),
    "country": RNG.choice(["DE", "US"], N),
    "usd": RNG.exponential(size=N),
    "before": RNG.exponential(size=N),
    "orders": 1 + RNG.poisson(1, N),
}
EXPERIMENT = """
title = "Checkout"
source = "../users.csv"
where = "country = 'DE'"
by = "arm"
baseline = "A"
split = { A = 50, B = 50 }
[metrics.revenue]
column = "usd"
tail = "subweibull:gamma=1,sigma=3"
low = 0
require_above = "-50%"
delta_share = 0.5
[metrics.basket]
numerator = "usd"
denominator = "orders"
tail = "fit"
[metrics.p90]
column = "usd"
q = 0.9
"""


@pytest.fixture(autouse=True)
def files(shell):
    shell.csv("users.csv", **USERS)
    Path("tests").mkdir()
    Path("tests/experiment.toml").write_text(EXPERIMENT)


@pytest.mark.parametrize(
    ("line", "metrics", "design"),
    [
        (
            f"mean --column usd --column before --by arm --by country {FLAGS}",
            [tb.Mean("usd", TAIL), tb.Mean("before", TAIL)],
            {"by": ["arm", "country"]},
        ),
        (
            f"compare --column usd --covariate before --by arm --split A=50,B=50 --segment country {FLAGS}",
            tb.Mean("usd", TAIL, covariate="before"),
            {"by": "arm", "baseline": "A", "split": {"A": 1, "B": 1}, "segment": "country"},
        ),
        (
            "compare --column usd --column before --per orders --by arm --low 0 --tail fit",
            [tb.Ratio(name, "orders", tb.Fitted(low=0)) for name in ("usd", "before")],
            {"by": "arm", "baseline": "A"},
        ),
        (
            "compare --column usd --q 0.5 --by arm --segment country --no-overall",
            tb.Quantile("usd", 0.5),
            {"by": "arm", "baseline": "A", "segment": "country", "overall": False},
        ),
    ],
)
def test_the_command_gives_the_librarys_readout(shell, line, metrics, design):
    assert shell.json(f"{line} users.csv") == tb.analyze(USERS, metrics, **design).to_dict()


def test_where_and_an_expression(shell):
    record = shell.json("""mean users.csv --column "usd > 1" --where "arm = 'B'" --low 0 --high 1""")
    assert record["estimate"] == pytest.approx(np.mean(USERS["usd"][USERS["arm"] == "B"] > 1))


def test_each_file_is_a_group_and_the_first_is_the_baseline(shell):
    order = RNG.permutation(N)
    shell.csv("old.csv", doc_id=range(N), score=USERS["usd"])
    shell.csv("new.csv", doc_id=order, score=(1.1 * USERS["usd"])[order])
    assert "--pair-on doc_id" in shell(f"compare old.csv new.csv --column score {FLAGS}").stdout
    record = shell.json(f"compare old.csv new.csv --pair-on doc_id {FLAGS}")
    assert (record["labels"], record["verdict"]) == (["old.csv", "new.csv"], "higher")


@pytest.mark.parametrize("twice", ["--low 0 --low 1", "--where a --where b", "--per a --per b", "--json --json"])
def test_a_flag_that_is_given_twice_is_never_dropped(shell, twice):
    assert "twice" in shell.error(f"mean users.csv {twice}")


def test_version(shell):
    assert shell("--version").stdout == f"tailbound {version('tailbound')}\n"


@pytest.mark.parametrize("page", ["page.html", "page.md"])
def test_a_report_is_the_librarys_readout_and_a_page(shell, page):
    metrics = {
        "revenue": tb.Mean("usd", TAIL, require_above="-50%", delta_share=0.5),
        "basket": tb.Ratio("usd", "orders", tb.Fitted()),
        "p90": tb.Quantile("usd", 0.9),
    }
    expected = tb.analyze(
        tb.read(USERS, where="country = 'DE'"), metrics, by="arm", baseline="A", split={"A": 1, "B": 1}
    )
    assert shell.json(f"report tests/experiment.toml --out {page}") == expected.to_dict()
    assert "Checkout" in Path(page).read_text(encoding="utf-8")


def test_files_replace_a_reports_source_and_its_gates_set_the_exit_code(shell):
    shell.csv("worse.csv", **USERS | {"usd": USERS["usd"] * np.where(USERS["arm"] == "B", 0.2, 1)})
    assert "Gate failed (required: revenue above -50%" in shell("report tests/experiment.toml worse.csv", 1).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("baseline", "basline", "Is it 'baseline'?"),
        ("require_above", "require_abov", "Is it 'require_above'?"),
        ('denominator = "orders"', "", "needs a denominator"),
        ("A = 50", "A = 5", "contradict the split"),
        ('by = "arm"', "by = arm", "line 5"),
        ('by = "arm"', 'by = "arm"\nunit = "before"', 'per_unit = "sum"'),
    ],
)
def test_a_bad_report_file(shell, old, new, message):
    Path("tests/experiment.toml").write_text(EXPERIMENT.replace(old, new))
    assert message in shell.error("report tests/experiment.toml")


def test_a_report_never_writes_over_data(shell):
    assert ".html or .md" in shell.error("report tests/experiment.toml --out users.csv")


def test_plan_from_history(shell):
    expected = tb.plan_experiment(USERS["usd"], TAIL, effect=0.05, relative=True, power=0.9, arms=3)
    assert shell.json(f"plan --from users.csv --column usd {FLAGS} --effect 5% --power 90 --arms 3")["n"] == expected.n
    assert "percentage" in shell.error(f"plan --from users.csv --column usd {FLAGS} --effect 5% --power 0.8")


def test_a_report_suggests_an_assumption_as_settings_that_work(shell):
    experiment = 'source = "users.csv"\n[metrics.revenue]\ncolumn = "usd"\n'
    Path("bare.toml").write_text(f"drift = true\n{experiment}low = 0")
    _, settings = shell.error("report bare.toml").split("(estimated, not guaranteed): ")
    Path("bare.toml").write_text(experiment + settings.replace(" and ", "\n"))
    assert not shell.json("report bare.toml")["guaranteed"]


@pytest.mark.parametrize("where", ["\"model\" = 'a b'", "cost = '$5'", "a != 'b'", "x = '\\'", "x = '`id`'"])
def test_a_suggested_condition_is_one_word_for_the_shell(where):
    flags = as_flags({"where": where})
    assert shlex.split(flags) == ["--where", where]
    assert flags.startswith('--where "') == where.startswith('"model"')
