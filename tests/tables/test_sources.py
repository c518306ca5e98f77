"""One table from every kind of source; and what a query or an expression may reach."""

import io
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tailbound as tb
from tailbound import TailboundError
from tailbound.tables import engine, table
from tailbound.tables.scan import Column, Scan

RNG = np.random.default_rng(0)
USERS = RNG.integers(60, size=400)
FRAME = pd.DataFrame(
    {
        "user": USERS,
        "arm": np.array(["A", "B"])[USERS % 2],
        "usd": RNG.exponential(size=400).round(8),
        "ok": RNG.random(400) < 0.8,
    }
)


def saved(method, name, **options):
    getattr(FRAME, method)(name, **options)
    return {"source": name}


def piped(data, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    return {"source": "-"}


def database():
    with duckdb.connect("it's.duckdb") as connection:
        connection.register("frame", FRAME)
        connection.execute("create table orders as from frame")
    return {"source": "it's.duckdb", "sql": "select * from orders"}


def zstandard():
    Path("x.csv.zst").write_bytes(pa.compress(FRAME.to_csv(index=False).encode(), "zstd", asbytes=True))
    return {"source": Path("x.csv.zst")}


def halves():
    FRAME[:150].to_csv("1.csv", index=False)
    FRAME[150:].astype({"user": float}).to_parquet("2.parquet")
    return {"source": ["1.csv", "2.parquet"]}


SOURCES = {
    "csv": lambda _: saved("to_csv", "x.csv"),
    "parquet": lambda _: saved("to_parquet", "x.parquet", row_group_size=70),
    "feather": lambda _: saved("to_feather", "x.feather", chunksize=33),
    "json": lambda _: saved("to_json", "x.json", orient="records"),
    "jsonl": lambda _: saved("to_json", "x.jsonl.gz", orient="records", lines=True),
    "xlsx": lambda _: saved("to_excel", "x.xlsx", index=False),
    "zstandard": lambda _: zstandard(),
    "two files": lambda _: halves(),
    "database": lambda _: database(),
    "query": lambda _: saved("to_csv", "x.csv") | {"sql": "select usd, ok, arm, data.user from data"},
    "piped csv": lambda monkeypatch: piped(FRAME.to_csv().encode(), monkeypatch),
    "piped parquet": lambda monkeypatch: piped(FRAME.to_parquet(), monkeypatch),
    "pandas": lambda _: {"source": FRAME.astype({"arm": "category", "user": "Int32"}).set_index("user")},
    "polars": lambda _: {"source": pl.from_pandas(FRAME).lazy()},
    "arrow": lambda _: {"source": pa.table(FRAME)},
    "arrow stream": lambda _: {"source": pa.table(FRAME).to_reader(50)},
    "relation": lambda _: {"source": duckdb.connect().from_df(FRAME)},
    "dict": lambda _: {"source": FRAME.to_dict("list")},
    "records": lambda _: {"source": FRAME.to_dict("records")},
}


def scanned(source):
    columns = [Column("usd", "sum"), Column("usd > 1", "mean"), Column("usd", "one")]
    (batch,) = Scan(source, columns, by="arm", keys=["user"]).batches()
    return {label: values.tolist() for label, values in batch.split().items()}, batch.keys[0].tolist()


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_bits_each_time(write, monkeypatch, request, kind):
    expected = scanned(table.read(FRAME, where="ok", unit="user"))
    request.getfixturevalue("small_pieces")
    source = table.read(**SOURCES[kind](monkeypatch), where="ok", unit="user")
    assert scanned(source) == expected
    assert scanned(source) == expected


def test_a_null_in_a_dictionary_is_missing(read):
    for cells in (pa.array([1.5, None, 2]).dictionary_encode(), pa.array([1.5, None, 2]).dictionary_encode("encode")):
        assert read(pa.table({"x": cells}), omit=True) == [1.5, 2]
        assert read(pa.table({"g": cells, "x": [1, 2, 3]}), "x", by="g", omit=True) == {"1.5": [1], "2": [3]}


def test_sources_can_be_the_groups(write, read):
    groups = {"old": write("group,x\nz,1\nz,2\n"), "new": {"x": [3]}}
    assert read(groups=groups, by="group") == {"old": [1, 2], "new": [3]}
    with pytest.raises(TailboundError, match="group 'new' has no rows"):
        read(groups=groups, by="group", where="x < 3")


def test_nested_values_have_dotted_names_everywhere(write, read):
    records = [{"m": {"id": "a", "a/b~": 1}, "runs": [3, 4]}, {"m": {"id": "b", "a/b~": 2}, "runs": [5, 6]}]
    pd.DataFrame(records).to_json("x.jsonl", orient="records", lines=True)
    pd.DataFrame(records).to_parquet("x.parquet")
    for source in ("x.jsonl", "x.parquet", pd.DataFrame(records), pl.DataFrame(records)):
        assert read(source, "m.a/b~", by="m.id") == {"a": [1], "b": [2]}
        assert read(source, "runs[1] + list_sum(runs)", where="m.id = 'b'") == [16]


@pytest.mark.parametrize(
    ("column", "where", "values"),
    [
        ("wait_ms / n", None, [5, 7.5, 2]),
        ('"Wait ms" > 10', None, [0, 1, 0]),
        ("ok * n", None, [2, 0, 4]),
        ("n", "ok = 'true'", [2, 4]),
        ("n", "not ok", [4]),
        ("n", "version = '1.10'", [4]),
        ("n", "note is null", [2, 4]),
        ("n", "id = 9007199254740993", [2]),
        ("n", "wait_ms like '3%' -- thirty", [4]),
    ],
)
def test_expressions_see_numbers_as_numbers_and_quoted_text_as_text(write, read, column, where, values):
    lines = [
        "Wait ms;n;ok;version;note;id",
        "10,0;2;True;1.1;;9007199254740993",
        "30,0;4;False;1.10;x;9007199254740992",
    ]
    assert read(write("\n".join([*lines, "8,0;4;True;2;;1"])), column, where=where) == values


def test_a_missing_value_stays_missing_in_an_expression(read):
    source = {"x": np.array([1, np.nan, 70, 90])}
    assert read(source, "x > 60", omit=True) == [0, 1, 1]
    assert read(source, where="x > 80") == [90]
    assert (read.scan.report.rows_filtered, read.scan.report.rows_where_null) == (2, 1)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("70B", "no column '70B'"),
        ("1 + 2", "uses no column"),
        ("x as y", "no column"),
        ("y + 1", "no column 'y'"),
        ("avg(x)", "one row"),
        ("x - avg(x) over ()", "one row"),
        ("x + random()", "one row"),
        ("x from 'other.csv'", "no column"),
        ("x; select 1", "no column"),
        ("x + (select count(*) from 'other.csv')", "one row"),
        ("1 / x", "row 4: '1 / x' is inf"),
        ("g::int", "row 4: cannot work out"),
        ("nothing(x)", "Cannot work out"),
    ],
)
def test_a_bad_expression_is_refused_with_the_cause(write, read, column, message):
    write("x\n1\n", "other.csv")
    with pytest.raises(TailboundError, match=message):
        read(write("g,x\n1,1\n\nb,0\nc,2\nd,2\n"), column.replace("g::int", "(g || '')::int"))


@pytest.mark.parametrize(
    "sql", ["select * from 'other.csv'", "copy data to 'out.csv'", "select 1; select 2", "select nothing from data"]
)
def test_a_query_only_reads_its_source(write, read, sql):
    write("x\n1\n", "other.csv")
    with pytest.raises(TailboundError, match="The query failed"):
        read(write("x\n2\n"), sql=sql)
    assert not Path("out.csv").exists()


def test_a_query_that_fails_late_says_why(read):
    late = "select (case when range < 3000000 then '1' else 'x' end)::int as x from range(3000001)"
    for options in ({"source": {"x": [1]}, "sql": late}, {"source": duckdb.connect().sql(late)}):
        with pytest.raises(TailboundError, match="Could not convert"):
            read(**options)


def test_a_query_does_not_round_a_late_fraction(write, read, small_pieces):
    assert read(write("x\n" + "1\n" * 3000 + "0.5\n"), sql="select sum(x) from data") == [3000.5]


def test_names_and_labels_are_never_sql(write, read):
    name, label = "x\"); select '", "'); drop table pooled; --"
    frame = pd.DataFrame({name: [1, 2], "c0": [label, label], "first": [5, 7]})
    frame.to_csv("x.csv", index=False)
    frame.to_json("x.jsonl", orient="records", lines=True)
    for source in (frame, "x.csv", "x.jsonl"):
        assert read(source, name, by="c0", unit="c0", per_unit="sum", where="first > 0") == {label: [3]}


def test_reading_imports_no_pandas_and_parquet_no_duckdb(write):
    FRAME.to_csv("x.csv")
    FRAME.to_parquet("x.parquet")
    FRAME.to_json("x.jsonl", orient="records", lines=True)
    code = """
import sys
from tailbound.tables.scan import Column, Scan
from tailbound.tables.table import read
list(Scan(read("x.parquet"), [Column("usd")], by="arm", keys=["user"]).batches())
print("duckdb" in sys.modules)
list(Scan(read("x.*", where="ok", unit="user"), [Column("usd > 1", "max")], by="arm", keys=["arm"]).batches())
print("pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]


@pytest.fixture
def pipe(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as producer:
        monkeypatch.setattr("sys.stdin", stdin)
        yield producer


@pytest.mark.parametrize(("header", "row"), [("x\n", "{}\n"), ("", '{{"x": {}}}\n')])
def test_a_live_pipe_gives_rows_as_they_come_and_the_good_ones_before_an_error(pipe, header, row):
    batches = Scan(table.read("-").replace(live=True), [Column(None, support=(0, 9))]).batches()
    pipe.write((header + row.format(1)).encode())
    assert next(batches).values.tolist() == [[1]]
    pipe.write("".join(map(row.format, [2, 3, 4, 50, 6])).encode())
    seen = []
    with pytest.raises(TailboundError, match=f"row {5 + bool(header)}: 'x' is 50"):
        seen.extend(value for batch in batches for value in batch.values[0])
    assert seen == [2, 3, 4]


@pytest.mark.parametrize("text", [b"", b"x\n"])
def test_a_live_pipe_may_be_empty(monkeypatch, text):
    assert not list(Scan(table.read(**piped(text, monkeypatch)).replace(live=True), [Column(None)]).batches())


def test_an_unfinished_last_line_can_be_held_back(write):
    scan = Scan(table.read(write("x\n1\n2\n3")).replace(live=True, hold_last_line=True), [Column("x")])
    assert [batch.values.tolist() for batch in scan.batches()] == [[[1, 2]]]
    assert scan.report.notes == ["Row 4 of data.csv has no line end yet, so it was held back as unfinished."]


@pytest.mark.parametrize("bad", ["b,x", "b,", "b,50", "b", '"b,1', "Total,4"])
def test_a_live_file_gives_the_rows_before_a_bad_one(write, small_pieces, bad):
    name = write("g,x\n" + "a,1\n" * 700 + bad + "\n")
    seen = []
    with pytest.raises(TailboundError, match="row 702"):
        seen.extend(
            len(batch) for batch in Scan(table.read(name).replace(live=True), [Column("x", support=(0, 9))]).batches()
        )
    assert sum(seen) == 700


def test_a_query_cannot_see_the_copies_of_other_tables(read):
    (name := engine.scratch_folder() / "copy.csv").write_text("x\n1\n")
    with pytest.raises(TailboundError, match="Cannot access file"):
        read({"x": [2]}, sql=f"from read_csv('{name}')")


@pytest.mark.parametrize("sql", ["select x + random() from data", "select x from data using sample 5"])
def test_a_query_repeats(read, sql):
    assert read({"x": range(1000)}, sql=sql) == read({"x": range(1000)}, sql=sql)


@pytest.mark.parametrize(("right", "labels"), [(True, {"(0, 20]", "(20, 60.5]"}), (False, {"[0, 20)", "[20, 60.5)"})])
def test_the_bins_of_pandas_are_labelled_as_intervals(right, labels):
    frame = pd.DataFrame({"age": pd.cut([5, 30, 7, 40], [0, 20, 60.5], right=right), "x": [0, 1, 1, 0]})
    assert {entry.group_text for entry in tb.analyze(frame, tb.Mean("x", tb.Bounded(0, 1)), by="age")} == labels


def test_a_column_of_grades_is_told_how_to_count_one():
    with pytest.raises(tb.TailboundError, match="grade = 'C'"):
        tb.analyze({"grade": ["C", "I"]}, tb.Mean("grade", tb.Bounded(0, 1)))
