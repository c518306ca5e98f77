import datetime
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tailbound as tb
from tailbound.tables.pairs import read_pairs
from tailbound.tables.scan import Column, Scan

EVENING = datetime.datetime(2024, 3, 21, 18, 5, tzinfo=datetime.UTC).timestamp()
MIDNIGHT = EVENING - 18 * 3600 - 300


def seconds(source, column="t", **options):
    scan = Scan(tb.read(source).replace(**options), [Column(column, is_time=True, nan_policy="omit")])
    return np.concatenate([batch.values[0] for batch in scan.batches()]).tolist()


def early_keys(source, names, **options):
    batches = Scan(tb.read(source, **options), [Column("x")], early_keys=names).batches()
    return np.concatenate([batch.keys for batch in batches], axis=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-21", MIDNIGHT),
        ("2024-03-21 18:05", EVENING),
        ("2024-03-21T18:05:00Z", EVENING),
        ("2024-03-21T20:05:00+02:00", EVENING),
        ("2024-03-21 12:35:00.25 -0530", EVENING + 0.25),
        ("2024-03-21 18:05:00,5", EVENING + 0.5),
        ("2024-03-21 18:05:00.250000001 +0000 UTC", EVENING + 0.25),
        ("2024-03-21 18:05:00 UTC", EVENING),
        ("2024/3/21 18:05", EVENING),
        ("21.03.2024 18:05", EVENING),
        ("3/21/2024 6:05 PM", EVENING),
        ("3/21/2024 12:00:00 AM", MIDNIGHT),
        ("[21/Mar/2024:19:05:00 +0100]", EVENING),
        ("Thu, 21 Mar 2024 18:05:00 GMT", EVENING),
        ("March 21, 2024", MIDNIGHT),
        ("1711044300.5", EVENING + 0.5),
    ],
)
def test_times_in_text(write, text, expected):
    name = write(f'x,t\n1,"{text}"\n2,NA\n3,"{text}"\n')
    assert seconds(name) == pytest.approx([expected, np.nan, expected], abs=1e-6, rel=0, nan_ok=True)


def test_times_of_every_format(write):
    frame = pd.DataFrame({"x": [1.5, 2.5], "t": pd.to_datetime([EVENING, MIDNIGHT], unit="s")})
    frame.to_parquet("t.parquet"), frame.to_excel("t.xlsx", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True, date_format="iso")
    zoned = frame.assign(t=frame.t.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    for source in (frame, zoned, "t.parquet", "t.xlsx", "t.jsonl"):
        assert seconds(source) == [EVENING, MIDNIGHT]
        assert tb.read(source).time_columns() == tb.read(source).label_columns() == ["t"]
    assert seconds(pa.table({"t": [datetime.date(2024, 3, 21)]})) == [MIDNIGHT]


def test_times_of_a_live_pipe(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"t,x\n2024-03-21 18:05:00,1\n2024-03-21,2\n")))
    assert seconds("-", live=True) == [EVENING, MIDNIGHT]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/03/2024", "02/03/2024"], "row 2.*order of day and month is unclear"),
        (["13/03/2024", "03/13/2024"], "unclear"),
        (["21/03/24", "22/03/24"], "unclear"),
        (["2024-02-28", "2024-02-30"], "row 3.*not a date"),
        (["2024-02-28 10:00", "2024-02-28 10:00 EST"], "row 3.*not a date"),
    ],
)
def test_doubtful_times_are_refused(write, cells, message):
    with pytest.raises(tb.TailboundError, match=message):
        seconds(write("x,t\n" + "".join(f"1,{cell}\n" for cell in cells)))


def test_a_stated_format_settles_the_order(write):
    table = tb.read(write("x,t\n1,01/03/2024\n"))
    assert (table.time_columns(), table.time_columns(readable=True)) == (["t"], [])
    assert seconds(table, "strptime(t, '%d/%m/%Y')") == [MIDNIGHT - 20 * 86400]


def test_label_columns(write):
    row = {"store": "a", "age": 31, "whole": 2.0, "usd": 1.25, "text_usd": "1,25", "tags": [1], "none": None}
    assert tb.read(write(json.dumps(row) + "\n", "a.jsonl")).label_columns() == ["store", "age", "whole"]


@pytest.mark.parametrize("form", ["csv", "parquet", "frame"])
def test_early_keys_stop_and_follow_the_filter(write, small_pieces, monkeypatch, form):
    monkeypatch.setattr("tailbound.tables.reading.EARLY_ROWS", 700)
    rows = np.arange(2000)
    frame = pd.DataFrame({"x": rows % 2, "store": [f"s{row % 7}" for row in rows]})
    frame["t"] = pd.to_datetime(MIDNIGHT + 3600 * rows, unit="s")
    frame.to_csv("t.csv", index=False), frame.to_parquet("t.parquet", row_group_size=100)
    source = frame if form == "frame" else f"t.{form}"
    store, day, absent = early_keys(source, ["store", "t", "absent"], where="x = 0")
    batches = Scan(tb.read(source, where="x = 0"), [Column("x")], keys=["store"]).batches()
    assert store[:350].tolist() == np.concatenate([batch.keys[0] for batch in batches])[:350].tolist()
    assert pd.factorize(day[:350])[0].tolist() == (np.arange(350) // 12).tolist()
    assert not np.any([store[350:], day[350:], absent[350:], absent[:650]])


def test_early_keys_cause_no_error():
    table = pa.table({"x": [1, 2, 3], "tags": [[1], [2], [3]], "t": ["2024-03-21", "soon", "2024-03-21 10:00"]})
    tags, day = early_keys(table, ["tags", "t"])
    assert (tags.tolist(), day[1], day[0]) == ([0, 0, 0], 0, day[2])
    assert day[0]


def test_early_keys_of_pairs():
    table = tb.read({"model": list("aaabbb"), "id": [1, 2, 3] * 2, "x": [0.5] * 6, "passage": list("ppqppq")})
    (passage,) = read_pairs(table, [Column("x")], by="model", pair_on="id", early_keys=["passage"])[()].keys
    assert passage[0] == passage[1] != passage[2]


@pytest.mark.parametrize(
    ("early", "late", "condition"),
    [
        ("2024-03-21", "2024-03-22", "t >= '2024-03-21 18:00'"),
        ("2024-03-21 17:00", "2024-03-21 19:00", "t >= '2024-03-21 14:00:00 America/New_York'"),
        ("2024-03-21T17:00Z", "2024-03-21T21:00+02:00", "t::time > '18:00'"),
        ("2024-03-21T19:00+02:00", "2024-03-21T21:00+02:00", "try_cast(t as timestamp) > '2024-03-21 18:00'"),
        ("21/03/2024", "02/04/2024", "try_cast(t as date) > '2024-04-01'"),
        ("never", "13/04/2024", "try_cast(t as date) > '2024-04-01'"),
        ("2024-03-21 17:00", "2024-03-21 19:00", "t > timestamp '2024-03-21 18:00:00+00:00'"),
    ],
)
def test_a_condition_keeps_only_the_later_row(write, read, early, late, condition):
    name = write(f"t,x\n{early},1\n{late},2\n")
    assert read(name, "x", where=condition) == [2]
    assert read(name, "x", sql=f"select x from data where {condition}") == [2]


def test_a_stored_date_is_its_midnight_and_a_stored_time_has_a_time_of_day(read):
    days = pa.table({"t": [datetime.date(2024, 3, 21), datetime.date(2024, 3, 22)], "x": [1, 2]})
    assert read(days, "x", where="t >= '2024-03-21 18:00'") == [2]
    zoned = pd.DataFrame({"t": pd.to_datetime([MIDNIGHT, EVENING], unit="s", utc=True), "x": [1, 2]})
    assert read(zoned, "x", where="t::time > '18:00'") == [2]


@pytest.mark.parametrize(
    ("cell", "condition", "cause"),
    [
        ("21/03/2024", "trim(t) > '2024-04-01'", "Cannot work out"),
        ("2024-03-21T17:00Z", "nullif(t, '') > '2024-03-21 18:00'", "annot work out"),
        ("21/03/24", "try_cast(t as date) < '2024-01-01'", "unclear"),
        ("2024-03-21 19:00", "t < timestamp '2024-03-21 20:00:00+02'", "would be ignored"),
        ("2024-03-21 19:00 AM", "t < '2024-03-21 18:00'", "not a date or a time"),
    ],
)
def test_a_condition_that_would_keep_the_wrong_row_is_refused(write, read, cell, condition, cause):
    with pytest.raises(tb.TailboundError, match=cause):
        read(write(f"t,x\n{cell},1\n"), "x", where=condition)
