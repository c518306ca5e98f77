import datetime
import decimal
import gzip
import json
import re
import uuid
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailbound as tb
from tailbound import AssumptionViolated, TailboundError


def parquet(columns, **settings):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, **settings)
    return sink.getvalue().to_pybytes()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (pa.array([1.5, 2], pa.float32()), [1.5, 2]),
        (pa.array([2**63 - 1, 0]), [2.0**63, 0]),
        (pa.array([True, False]), [1, 0]),
        (pa.array([datetime.timedelta(seconds=1.5)] * 2), [1.5, 1.5]),
        (pa.array([decimal.Decimal("1.25"), decimal.Decimal(2)]), [1.25, 2]),
        (pa.array(["1.5", " 2"]), [1.5, 2]),
        (pa.array(["1.5", "2"]).dictionary_encode(), [1.5, 2]),
    ],
)
def test_parquet_numbers_of_every_type(write, read, cells, values):
    assert read(write(parquet({"when": [datetime.date(2024, 1, 1)] * 2, "x": cells}), "x.parquet")) == values


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ([10, 9, 10], ["9", "10"]),
        ([True, False, True], ["false", "true"]),
        ([1.0, 0.5, 1.0], ["0.5", "1"]),
        (pa.array([0.2, 0.1, 0.2], pa.float32()), ["0.1", "0.2"]),
        (pa.array([uuid.UUID(int=n).bytes for n in (1, 2, 1)], pa.uuid()), [str(uuid.UUID(int=n)) for n in (2, 1)]),
        (pa.array([datetime.datetime(2024, 1, 1, hour) for hour in (0, 9, 0)]), ["2024-01-01 09:00:00", "2024-01-01"]),
        (pa.array(pd.PeriodIndex(["2024-02", "2024-01", "2024-02"], freq="M").array), ["2024-01", "2024-02"]),
        (pa.DictionaryArray.from_arrays([2, 0, 2], [f"c{n}" for n in range(20_000)]), ["c0", "c2"]),
        ([datetime.date(2024, 1, day) for day in (2, 1, 2)], ["2024-01-01", "2024-01-02"]),
        (pa.DictionaryArray.from_arrays([2, 0, 2], ["a", "unused", "b"]), ["a", "b"]),
    ],
)
def test_parquet_labels_of_every_type(write, read, cells, labels):
    groups = read(write(parquet({"g": cells, "x": [1, 2, 3]}), "x.parquet"), by="g")
    assert groups == {labels[0]: [2], labels[1]: [1, 3]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None], "row 2: 'x' is empty"),
        ([1, float("nan")], "row 2: 'x' is nan"),
        ([None, None], "row 1: 'x' is empty"),
        ([datetime.date(2024, 1, 1)], "holds date"),
        ([[1, 2]], "holds list"),
        (pa.array([], pa.float64()), "no rows"),
    ],
)
def test_parquet_columns_that_are_not_numbers(write, read, cells, message):
    with pytest.raises(TailboundError, match=message):
        read(write(parquet({"x": cells}), "x.parquet"), column="x")


@pytest.mark.parametrize("row_group_size", [10, 200, 5000])
@pytest.mark.parametrize("name", ["x.parquet", "x.parquet.gz"])
def test_parquet_rows_keep_their_order_and_numbers(write, read, small_pieces, row_group_size, name):
    content = parquet({"g": [f"g{i // 900}" for i in range(2000)], "x": range(2000)}, row_group_size=row_group_size)
    write(gzip.compress(content) if name.endswith(".gz") else content, name)
    assert read(name, by="g") == {f"g{i}": list(range(2000))[900 * i : 900 * (i + 1)] for i in range(3)}
    with pytest.raises(AssumptionViolated, match="row 1502: 'x' is 1501"):
        read(name, support=(0, 1500))


def test_json_lines_may_change_type_nest_and_skip_lines(write, read, small_pieces):
    records = [{"g": 1, "x": 1, "m": {"loss": 3}}] * 500 + [
        {"m": {"loss": 4}, "x": 2.5, "g": "1"},
        {"g": 1.0, "x": "3", "m": {"loss": 5}},
    ]
    name = write(json_lines(records) + "\n", "x.jsonl")
    assert read(name, column="x", by="g") == {"1": [1] * 500 + [2.5, 3]}
    assert read(name, column="m.loss")[-3:] == [3, 4, 5]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"y": 1}', "'x' is empty"),
        ('{"x": null}', "'x' is empty"),
        ('{"x": NaN}', "a missing value"),
        ('{"x": "12 ms"}', "'12 ms'"),
        ('{"x": [1]}', r"'\[1\]'"),
        ('{"x": 1', "not one whole JSON object"),
        ('{"x": 1}{"x": 2}', "not one whole JSON object"),
        ("null", "not one whole JSON object|is empty"),
        ("[" * 5000, "not one whole JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_json_line_is_named(write, read, small_pieces, last, message):
    with pytest.raises(TailboundError, match=f"row 501: .*({message})"):
        read(write(json_lines([{"x": 1.5}] * 500) + last, "x.jsonl"), "x")


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
@pytest.mark.parametrize("indent", [0, 2])
def test_json_as_pandas_writes_it(write, read, orient, indent):
    text = pd.DataFrame({"g": ["a", "b", "a"], "x": [10.5, 20, 30]}).to_json(orient=orient, indent=indent)
    assert read(write(text, "x.json"), "x", by="g") == {"a": [10.5, 30], "b": [20]}


@pytest.mark.parametrize(
    "text", ["[10.5, 20]", '{"x": [10.5, 20]}', '{\n"x": 10.5\n}\n{\n"x": 20\n}', "[[10.5], [20]]"]
)
def test_other_shapes_of_json(write, read, text):
    assert read(write(text, "x.json")) == [10.5, 20]


def test_a_key_that_first_appears_late(write, read, small_pieces):
    name = write(json_lines([{"event": "start"}] * 2500 + [{"m": {"ms": 5}}, {"m": {"ms": 7}}]), "x.jsonl")
    assert read(name, "m.ms", omit=True) == [5, 7]
    assert read(name, "m.ms * 2", where="m.ms is not null") == [10, 14]
    with pytest.raises(TailboundError, match="no column 'mx'"):
        read(name, "mx", omit=True)


def test_a_typed_number_is_never_parsed_again(write, read):
    assert read(write('{"x": 1.234}\n{"x": "2,5"}\n', "x.jsonl")) == [1.234, 2.5]
    assert read(workbook(Data=[["x"], [1.234], ["2,5"]])) == [1.234, 2.5]
    assert read(workbook(Data=[["x"], [1.234], [2.5]]), decimal=",") == [1.234, 2.5]
    assert read({"x": [1.234, "2,5"]}) == [1.234, 2.5]


def test_decimals_and_narrow_floats_meet_their_bounds(write, read):
    tenths = [decimal.Decimal("0.30"), decimal.Decimal("0.70")]
    assert read(write(parquet({"x": tenths}), "x.parquet"), support=(0.3, 0.7)) == [0.3, 0.7]
    assert read(write(parquet({"x": pa.array([0, 0.1], pa.float32())}), "x.parquet"), support=(0, 0.1)) == [0, 0.1]


def with_saved_values(name, value):
    with zipfile.ZipFile(name) as old, zipfile.ZipFile("saved.xlsx", "w") as new:
        for member in old.namelist():
            new.writestr(member, re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % value, old.read(member)))
    return "saved.xlsx"


def test_formulas_count_only_if_they_were_calculated(write, read):
    name = workbook(Data=[["x", "y"], [10, 1], ["=A2*2", 2], [30, 3]])
    assert read(with_saved_values(name, 20), "x") == [10, 20, 30]
    assert read(name, "y") == [1, 2, 3]
    for each in (name, with_saved_values(name, 0)):
        with pytest.raises(TailboundError, match="row 3: a formula here was never calculated"):
            read(each, "x")


def test_too_large_a_sheet_or_document_is_refused(write, read, monkeypatch):
    monkeypatch.setattr("tailbound.tables.formats.sheet_survey.MOST_CELLS", 10)
    monkeypatch.setattr("tailbound.tables.formats.json_document.MOST_CHARACTERS", 10)
    with pytest.raises(TailboundError, match="over 10 cells"):
        read(workbook(Data=[["x"]] + [[1]] * 10))
    with pytest.raises(TailboundError, match="over 10 characters"):
        read(write("[1, 2, 3, 4]", "x.json"))


def test_a_sheet_with_a_title_and_a_margin(write, read):
    rows = [["Waits"], [], [None, "g", "x"], [None, "a", 0.1], [], [None, "a", "2"], [None, "b", 1e-7]]
    assert read(workbook(About=[["Made by hand"]], Data=rows), by="g") == {"a": [0.1, 2], "b": [1e-7]}


def test_two_sheets_of_numbers_need_a_choice(write, read):
    name = workbook(Old=[["x"], [1]], New=[["x"], [2]])
    with pytest.raises(TailboundError, match=r"(?s)'Old', 'New'.*sheet="):
        read(name)
    assert read(name, sheet="new") == [2]


@pytest.mark.parametrize(
    ("last", "message"),
    [(["c", "#DIV/0!"], "#DIV/0!"), (["c", datetime.date(2024, 1, 2)], "2024-01-02"), (["Total", 3], "'Total'")],
)
def test_a_bad_cell_of_a_sheet_is_named(write, read, last, message):
    with pytest.raises(TailboundError, match=f"row 4.*{message}"):
        read(workbook(Data=[["g", "x"], ["a", 1], ["b", 2], last]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (parquet({"x": [1, 2]})[:-20], "Cannot read"),
        (b"PK\x03\x04 not a workbook", "Cannot read data.csv as an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0 and so on", "old or encrypted Excel"),
        (gzip.compress(b"x\n1\n")[:-9], "Cannot read"),
    ],
    ids=["parquet", "zip", "xls", "gzip"],
)
def test_a_damaged_or_foreign_file_is_named(write, read, content, message):
    with pytest.raises(TailboundError, match=message):
        read(write(content))


def test_folders_and_patterns_join_files_by_column_name(write, read):
    write("g,x\na,1\n", "dump/1.csv")
    write("X;G\n2,5;a\n", "dump/2.CSV")
    write(parquet({"x": [3], "g": ["a"]}), "dump/more/3.parquet")
    write("", "dump/_SUCCESS")
    write("About these files", "dump/README.md")
    assert read("dump", by="g") == {"a": [1, 2.5, 3]}
    assert "README.md" in read.scan.report.notes[0]
    assert read("dump/[0-9].*") == [1, 2.5]


def test_a_folder_name_can_be_the_group(write, read):
    for variant, value in (("A", 1), ("B%2F2", 2)):
        write(parquet({"x": [value]}), f"dump/variant={variant}/part-0.parquet")
    assert read("dump", by="variant") == {"A": [1], "B/2": [2]}


def test_rows_are_never_read_twice(write, read):
    with pytest.raises(TailboundError, match="named twice"):
        read([write("x\n1\n"), "*.csv"])
    write(parquet({"x": [1]}), "table/part-0.parquet")
    Path("table/_delta_log").mkdir()
    for name in ("table", ".", "table/*.parquet"):
        with pytest.raises(TailboundError, match="versioned table"):
            read(name)


def test_a_linked_folder_is_read_but_not_in_a_loop(write, read):
    write("x\n1\n", "dump/a.csv")
    write("x\n2\n", "elsewhere/b.csv")
    Path("dump/more").symlink_to("../elsewhere")
    assert read("dump") == [1, 2]
    Path("elsewhere/back").symlink_to("../dump")
    with pytest.raises(TailboundError, match="count twice"):
        read("dump")


def test_a_label_means_the_same_in_two_files(write, read):
    write('{"lr": 1e-05, "ok": true, "v": "1.10", "x": 1}\n', "runs/a.jsonl")
    write("lr,ok,v,x\n1e-05,True,1.1,2\n1.0,FALSE,007,3\n", "runs/b.csv")
    write(parquet({"lr": [1.0], "ok": [False], "v": ["7"], "x": [4]}), "runs/c.parquet")
    assert read("runs", "x", by="lr") == {"0.00001": [1, 2], "1": [3, 4]}
    assert read("runs", "x", by="ok") == {"true": [1, 2], "false": [3, 4]}
    assert read("runs", "x", by="v") == {"1.10": [1], "1.1": [2], "007": [3], "7": [4]}
    assert read("runs", "x", unit="lr", per_unit="sum") == [3, 7]
    assert read("runs", "x", unit="v", per_unit="sum") == [1, 2, 3, 4]


def test_two_files_must_agree_on_the_unit(write, read):
    with pytest.raises(TailboundError, match=r"in ms in a\.csv, but in s in b\.csv"):
        read([write("g,x\na,12 ms\n", "a.csv"), write("g,x\na,2 s\n", "b.csv")])


@pytest.mark.parametrize("name", ["run[1].parquet", "it's *.parquet", "s3:/bucket/x.parquet", "file:x.parquet"])
def test_an_odd_name_is_a_local_file(write, read, name):
    write(parquet({"x": [9]}), "run1.parquet")
    assert read(write(parquet({"x": [1]}), name)) == [1]


def test_an_address_is_not_fetched(write, read):
    with pytest.raises(TailboundError, match="Only local files"):
        read("nowhere://bucket/x.csv")


def test_too_many_values_to_hold_are_refused_before_any_is_read(write, monkeypatch):
    monkeypatch.setattr("tailbound.analysis.samples.collector.MOST_HELD", 2)
    with pytest.raises(TailboundError, match="at most 2"):
        tb.analyze(write(parquet({"x": [None, 1, 2]}), "x.parquet"), tb.Quantile("x", 0.5))


def test_json_is_read_as_python_reads_it(write, read):
    assert read(write('{"x": 1, "x": 5}\n{"x": 2}\n'), "x") == [5, 2]
    assert read(write('{"cut": "\\ud83d", "x": 1}\n{"x": 2}\n'), "x") == [1, 2]


@pytest.mark.parametrize("text", ['[{"x": 1} {"x": 2}]', '[{"x": 1}]\n[{"x": 2}]', '[{"x": 1}, {"x": 2]', '[{"x": 1}'])
def test_a_broken_array_is_not_read_in_part(write, read, text):
    with pytest.raises(TailboundError, match="not valid JSON"):
        read(write(text), "x")
