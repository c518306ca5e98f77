"""Inputs that are easy to misread, each through Python and through the command."""

import datetime
import json
import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import tailbound as tb
from tailbound.cli.app import app
from tailbound.tables.formats import delimited


@pytest.fixture(params=["python", "command"])
def mean(request, write):
    """The count and the mean of a column; or a list of those, by group. A refusal is a `TailboundError`."""

    def mean(source, column, *, by=None, **options):
        if request.param == "python":
            metric = tb.Mean(column, tb.Bounded(-1000, 1000))
            record = tb.analyze(tb.read(source, **options), metric, by=by, independent=True).to_dict()
        else:
            options |= {"column": column, "low": -1000, "high": 1000} | ({"by": by} if by else {})
            flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
            result = CliRunner().invoke(
                app, ["mean", source, *flags, "--independent", "--json"], catch_exceptions=False
            )
            if result.exit_code == 2:
                raise tb.TailboundError(result.stderr)
            record = json.loads(result.stdout)
        found = [(each["n"], pytest.approx(each["estimate"])) for each in record["results"]]
        return found if by else found[0]

    return mean


HOURS = pd.DataFrame({"ts": pd.date_range("2024-03-21", periods=24, freq="h"), "x": range(24)})


def hours(form, zone=None):
    times = HOURS.ts.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else HOURS.ts
    HOURS.assign(ts=times.dt.strftime(form)).to_csv("hours.csv", index=False)
    return "hours.csv"


@pytest.mark.parametrize(
    ("form", "zone"),
    [
        ("%Y-%m-%dT%H:%M:%S", None),
        ("%Y-%m-%d %H:%M:%S%z", "Asia/Tokyo"),
        ("%d.%m.%Y %H:%M", None),
        ("%m/%d/%Y %I:%M %p", None),
        ("%d/%b/%Y:%H:%M:%S %z", "America/Denver"),
    ],
)
def test_times_in_text_compare_as_times(mean, form, zone):
    assert mean(hours(form, zone), "x", where="ts >= '2024-03-21 18:00:00'") == (6, 20.5)


@pytest.mark.parametrize(
    "where",
    [
        "ts >= '2024-03-21T20:00:00+02:00'",
        "ts between '2024-03-21 18:00' and '2024-03-22'",
        "extract(hour from ts) >= 18",
        "ts::time >= '18:00'",
        "ts + interval '6 hours' >= date '2024-03-22'",
        "ts in ('2024-03-21 20:00', '2024-03-21 21:00:00')",
        "greatest(ts, '2024-03-21 17:00') > '2024-03-21 17:00'",
    ],
)
def test_text_and_parquet_agree_on_times(mean, where):
    HOURS.to_parquet("hours.parquet"), HOURS.to_excel("hours.xlsx", index=False)
    HOURS.to_json("hours.json", orient="records", date_format="iso")
    expected = (2 if " in " in where else 6, 20.5)
    for name in (hours("%Y-%m-%dT%H:%M:%S"), "hours.parquet", "hours.xlsx", "hours.json"):
        assert mean(name, "x", where=where) == expected
    assert mean("hours.csv", "x", sql=f"select x from data where {where}") == expected


@pytest.mark.parametrize("form", ["%H:%M:%S", "%I:%M %p"])
def test_times_of_day_compare_as_times(mean, form):
    Path("hours.csv").write_text(Path(hours(form)).read_text().replace("\n0", "\n"))
    assert mean("hours.csv", "x", where="ts >= '18:00'") == (6, 20.5)


def test_a_time_is_still_text_to_a_function_of_text(mean):
    assert mean(hours("%d.%m.%Y %H:%M"), "x", where="ts like '21.03.2024 2%' or ts = '21.03.2024 19:00'") == (5, 21)


@pytest.mark.parametrize(
    ("form", "where", "cause"),
    [
        ("01/03/%Y %H:%M", "ts >= '2024-03-01 18:00'", "order of day and month is unclear"),
        ("%a %b %d %H:%M:%S EST %Y", "ts >= '2024-03-21 18:00'", "form of time that is not read"),
        ("%d-%b-%y", "ts <= ts", "form of time that is not read"),
        ("%Y-%m-%d %H:%M CST", "ts <= ts", "form of time that is not read"),
        ("day %d", "ts >= '2024-03-21'", "not a date or a time"),
        ("%Y-%m-%d %H:%M", "ts >= '01/03/24'", "could be misread"),
        *[("%Y-%m-%d", f"ts < {now}", "clock") for now in ("now()", "today()", "ago(interval 1 day)")],
        ("%Y-%m-%d", "age(ts) > interval 1 day", "clock"),
        ("%Y-%m-%d", "ts < current_timestamp", "current_timestamp"),
    ],
)
def test_a_doubtful_comparison_of_times_is_refused(mean, form, where, cause):
    with pytest.raises(tb.TailboundError, match=cause):
        mean(hours(form), "x", where=where)


def test_dates_subtract_as_days_unless_a_time_turns_up(mean, write):
    text = "a,b\n" + "2024-03-01,2024-03-04\n" * 1500
    assert mean(write(text), "b - a") == (1500, 3)
    write(text + "2024-03-01,2024-03-04 12:00\n")
    with pytest.raises(tb.TailboundError, match="row 1502: 'b' has a time of day"):
        mean("data.csv", "b - a")
    assert mean("data.csv", "date_diff('hour', a, \"b\"::varchar::timestamptz)") == (1501, 72 + 12 / 1501)


def test_intervals_are_seconds(mean, write):
    write("a,b\n2024-03-31 01:59:50+01:00,2024-03-31 03:00:10+02:00\n2024-03-01 10:00:00Z,2024-03-01 10:00:01.5Z\n")
    duckdb.sql("copy (select unnest([interval '37 ms', interval 2 minute, null]) as d) to 'd.parquet'")
    assert mean("data.csv", "b::timestamp - a::timestamp") == mean("data.csv", "b - a") == (2, 10.75)
    assert mean("data.csv", "d", sql="select b - a as d from data") == (2, 10.75)
    assert mean("d.parquet", "d", where="d is not null") == (2, 60.0185)
    duckdb.sql("copy (select interval 1 month as d) to 'd.parquet'")
    with pytest.raises(tb.TailboundError, match="counts months"):
        mean("d.parquet", "d")


@pytest.mark.parametrize("encoding", ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"])
def test_parquet_text_in_a_delta_encoding(mean, encoding):
    table = pa.table({"g": ["a", "b", "a"], "x": [1, 2, 4]})
    pq.write_table(table, "x.parquet", use_dictionary=False, column_encoding={"g": encoding})
    assert mean("x.parquet", "x", by="g") == [(2, 2.5), (1, 2)]


def sheet(rows, merged=(), edit=lambda xml: xml):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile("book.xlsx", "w") as new:
        for member in old.namelist():
            new.writestr(member, edit(old.read(member).decode()))
    return "book.xlsx"


def test_a_formula_saved_as_zero_counts_only_if_a_spreadsheet_saved_it(mean):
    def saved(xml):
        return re.sub(r"<v ?/>|<v></v>", "<v>0</v>", re.sub(r"<v ?/>|<v></v>", "<v>6</v>", xml, count=1))

    rows = [["x", "v"], [3, "=A2*2"], [0, "=A3*2"]]
    with pytest.raises(tb.TailboundError, match="row 3: a formula here was never calculated"):
        mean(sheet(rows, edit=saved), "v")
    assert mean(sheet(rows, edit=lambda xml: saved(xml).replace(' fullCalcOnLoad="1"', "")), "v") == (2, 3)


def test_a_merged_cell_labels_all_its_rows_but_is_not_their_value(mean):
    waits = [datetime.time(0, 1, second) for second in (0, 4, 10, 30)]
    rows = [["Waits"], ["arm", "wait", "cost"], *zip(["A", None, "B", None], waits, [5, None, 6, 7], strict=True)]
    name = sheet(rows, merged=["A1:C1", "A3:A4", "A5:A6", "C3:C4"])
    assert mean(name, "wait", by="arm") == [(2, 62), (2, 80)]
    with pytest.raises(tb.TailboundError, match=r"'cost' .* has merged cells"):
        mean(name, "cost")
    for query in ("select * from data", "select cost as c from data", "select sum(cost) as c from data group by arm"):
        with pytest.raises(tb.TailboundError, match=r"'cost' .* has merged cells"):
            mean(name, "cost", sql=query)
    assert mean(name, "wait", by="arm", sql="select arm, wait from data") == [(2, 62), (2, 80)]


def test_strict_open_xml_is_named(mean):
    usual, strict = "schemas.openxmlformats.org/spreadsheetml/2006/main", "purl.oclc.org/ooxml/spreadsheetml/main"
    with pytest.raises(tb.TailboundError, match="Strict Open XML"):
        mean(sheet([["v"], [1]], edit=lambda xml: xml.replace(usual, strict)), "v")


@pytest.mark.parametrize("orient", ["columns", "index"])
@pytest.mark.parametrize("index", [["u0", "u1"], ["u0", "u1", "u2", "u3"], pd.date_range("2024-01-01", periods=4)])
def test_json_of_a_frame_with_labelled_rows(mean, orient, index):
    frame = pd.DataFrame({"v": 2.0, "w": 7, "y": 9}, index=index)
    frame.to_json("x.json", orient=orient, date_format="iso")
    assert mean("x.json", "v") == (len(index), 2)


def test_a_key_that_repeats_late_has_its_last_value(mean, write):
    text = '{"m": {"x": 1}, "x": 9}\n' * 2000 + '{"m": {"x": 1, "x": 5}}\n{"m": {"x": 1}, "m": {"x": 5}}\n'
    assert mean(write(text, "x.jsonl"), "m.x") == (2002, 2010 / 2002)


def test_quotes_escaped_with_backslashes(mean, write, small_pieces):
    text = "name,v\n" + '"say \\"hi\\", twice",1\n"5\\"",2\n"C:\\\\",3\n' * 200
    assert mean(write(text), "v", where="name <> '5\"'") == (400, 2)
    with pytest.raises(tb.TailboundError, match=r"row 602.*backslash before a quote"):
        mean(write(text + '"5\\", wide",4\n'), "v")


def test_an_empty_line_in_a_table_of_one_column_is_a_blank_row(mean, write):
    for text in ("x\n1\n2\n\n6\n", "x\n1\n2\n6\n\n\n", "x\r\r\n1\r\r\n2\r\r\n6\r\r\n"):
        assert mean(write(text), "x") == (3, 3)
    assert mean(sheet([["x"], [1], [2], [None], [6]]), "x") == (3, 3)


def test_the_name_that_pandas_gives_a_series_is_no_value(mean):
    pd.Series([2.5] * 20).to_csv("x.csv", index=False)
    with pytest.raises(tb.TailboundError, match=r"row 1.*names of 1 column"):
        mean("x.csv", "column1")
    assert mean("x.csv", "0", header_row=1) == (20, 2.5)


def test_a_query_does_not_hide_a_total(mean, write):
    write("g,x\na,1\nb,2\nTotal,3\n")
    with pytest.raises(tb.TailboundError, match=r"(?s)row 4.*'Total'.*WHERE"):
        mean("data.csv", "x", sql="select x from data")
    assert mean("data.csv", "x", sql="select x from data where g <> 'Total'") == (2, 1.5)
    assert mean("data.csv", "x", sql="select x from data", summary_rows="data") == (3, 2)


@pytest.mark.parametrize(
    ("name", "option"),
    [("x.csv", {"sheet": "a"}), ("x.parquet", {"header_row": 2}), ("x.json", {"delimiter": ";"})],
)
def test_an_option_that_the_format_lacks_is_refused(mean, name, option):
    HOURS.x.to_csv("x.csv"), HOURS.to_parquet("x.parquet"), HOURS.x.to_frame().to_json("x.json")
    with pytest.raises(tb.TailboundError, match=f"is an option for .* but {name} is"):
        mean(name, "x", **option)


def test_an_option_needs_only_one_source_that_has_it(write, read):
    assert read([write("x\n1\n"), sheet([["x"], [2]])], sheet="Sheet", delimiter=",") == [1, 2]


@pytest.mark.parametrize("text", ['g§x\na§1\n"b§"§2\n', "g,x\na,1,,\nb,2\n"])
def test_rows_that_arrow_cannot_split(write, read, text):
    assert read(write(text), "x", delimiter=text[1]) == [1, 2]


def test_a_file_is_opened_once_until_it_changes(write, monkeypatch):
    opened, usual = [], delimited.open_delimited
    monkeypatch.setattr(delimited, "open_delimited", lambda *given: opened.append(1) or usual(*given))
    table, metric = tb.read(write("g,x\na,1\nb,0\n")), tb.Mean("x > 0", tb.Bounded(0, 1))
    tb.analyze(table, metric, by="g")
    assert len(opened) == 1
    write("x,g,more\n1,a,1\n")
    assert table.column_names == ["x", "g", "more"]


def test_a_name_that_is_asked_for_moves_the_header_below_a_wide_title(mean, write):
    assert mean(write("Report,by Ann\ng,x\na,1\nb,2\n"), "x", by="g") == [(1, 1), (1, 2)]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
def test_being_terminated_leaves_no_temporary_files(write, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    long_query = "select max(hash(range)) as x from range(5000000000)"
    command = [sys.executable, "-m", "tailbound", "mean", write("x\n1\n"), "--sql", long_query, "--low=0", "--high=9"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"TMPDIR": str(scratch)}) as child:
        while child.poll() is None and not any(scratch.glob("tailbound-*/*")):
            time.sleep(0.02)
        time.sleep(0.3)
        child.terminate()
        assert (child.wait(), child.stderr.read()) == (128 + signal.SIGTERM, b"")
    assert not list(scratch.iterdir())
