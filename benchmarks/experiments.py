"""A whole experiment beside tea-tasting: estimates, widths, time and memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import tea_tasting as tt

import tailbound as tb

from .tools import seconds, table

FITTED = tb.Fitted(low=0)
OURS = {
    "sessions": tb.Mean("sessions", FITTED, covariate="sessions_covariate"),
    "orders": tb.Mean("orders", FITTED, covariate="orders_covariate"),
    "revenue": tb.Mean("revenue", FITTED, covariate="revenue_covariate"),
    "orders per session": tb.Ratio("orders", "sessions", FITTED),
    "revenue per order": tb.Ratio("revenue", "orders", FITTED),
}
# Each of our five results has a fifth of δ.
LEVEL = {"confidence_level": 0.99}
THEIRS = tt.Experiment(
    {
        **{name: tt.Mean(name, f"{name}_covariate", **LEVEL) for name in ("sessions", "orders", "revenue")},
        "orders per session": tt.RatioOfMeans("orders", "sessions", **LEVEL),
        "revenue per order": tt.RatioOfMeans("revenue", "orders", **LEVEL),
    }
)
_IN_A_PROCESS = """
import resource, sys, time
import tailbound as tb
fitted = tb.Fitted(low=0)
metrics = [tb.Mean(name, fitted, covariate=f"{name}_covariate") for name in ("sessions", "orders", "revenue")]
metrics += [tb.Ratio("orders", "sessions", fitted), tb.Ratio("revenue", "orders", fitted)]
start = time.perf_counter()
tb.analyze(sys.argv[1], metrics, by="variant", baseline=0, split={0: 1, 1: 1})
peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
print(time.perf_counter() - start, int(peak[0]) / 1000)
"""


def ours(users):
    return tb.analyze(users, OURS, by="variant", baseline=0, split={0: 1, 1: 1})


def make_users(n, seed):
    return tt.make_users_data(covariates=True, n_users=n, rng=seed, return_type="pandas")


def agreement():
    gaps, widths = {name: [] for name in OURS}, {name: [] for name in OURS}
    for seed in range(10):
        users = make_users(100_000, seed)
        readout, theirs = ours(users), THEIRS.analyze(users)
        for name in OURS:
            width = theirs[name].effect_size_ci_upper - theirs[name].effect_size_ci_lower
            gaps[name].append(abs(readout.get(name).estimate - theirs[name].effect_size) / (width / 2))
            widths[name].append(readout.get(name).width / width)
    rows = [[name, f"{max(gaps[name]):.2f}", f"{min(widths[name]):.2f} to {max(widths[name]):.2f}"] for name in OURS]
    return table(["Metric", "Greatest gap between the estimates ÷ its half-width", "Width ÷ its width"], rows)


def speed():
    rows = []
    for n in (10_000, 1_000_000):
        users = make_users(n, 11)
        mine, theirs = seconds(lambda users=users: ours(users)), seconds(lambda users=users: THEIRS.analyze(users))
        rows.append([f"{n:,}", f"{1000 * mine:.0f} ms", f"{1000 * theirs:.0f} ms", f"{mine / theirs:.1f}"])
    return table(["Users in a pandas frame", "tailbound", "tea-tasting", "Ratio"], rows)


def memory():
    with tempfile.TemporaryDirectory() as folder:
        for part in range(10):
            users = make_users(1_000_000, 20 + part)
            users["user"] += part * 1_000_000
            duckdb.from_df(users).to_parquet(str(Path(folder, f"{part}.parquet")))
        printed = subprocess.check_output([sys.executable, "-c", _IN_A_PROCESS, folder], text=True)
    taken, megabytes = map(float, printed.split())
    return f"Ten million users from Parquet take {taken:.1f} s and at most {megabytes:,.0f} MB."


def report(data):
    return f"""# A whole experiment

Five metrics of `tea_tasting.make_users_data(covariates=True)` in one readout, with fitted assumptions: three means
with their covariates, and two ratios. tea-tasting's intervals are asymptotic, and are taken at the level that each of
ours gets. Ten data sets of 100,000 users:

{agreement()}

tea-tasting needs only sums. We sort each column, fit its tails and check the split.

{speed()}

{memory()}
"""
