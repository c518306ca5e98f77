import datetime
import decimal
import gzip
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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
        ([datetime.date(2024, 1, day) for day in (2, 1, 2)], ["2024-01-01", "2024-01-02"]),
        (pa.DictionaryArray.from_arrays([2, 0, 2], ["a", "unused", "b"]), ["a", "b"]),
    ],
)
def test_parquet_labels_of_every_type(write, read, cells, labels):
    groups = read(write(parquet({"g": cells, "x": [1, 2, 3]}), "x.parquet"), by="g")
    assert list(groups.items()) == [(labels[0], [2]), (labels[1], [1, 3])]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None], "row 2: 'x' is empty"),
        ([1, float("nan")], "row 2: 'x' is nan"),
        ([None, None], "row 1: 'x' is empty"),
        ([datetime.timedelta(seconds=1)], "holds duration"),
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
        read(write(json_lines([{"x": 1.5}] * 500) + last, "x.jsonl"))


def test_a_json_array_is_refused_with_the_remedy(write, read):
    with pytest.raises(TailboundError, match="jq -c"):
        read(write(json.dumps([{"x": 1}, {"x": 2}], indent=2), "x.json"))


def test_a_sheet_with_a_title_and_a_margin(write, read):
    rows = [["Waits"], [], [None, "g", "x"], [None, "a", 0.1], [], [None, "a", "2"], [None, "b", 1e-7]]
    assert read(workbook(About=[["Made by hand"]], Data=rows), by="g") == {"a": [0.1, 2], "b": [1e-7]}


def test_two_sheets_of_numbers_need_a_choice(write, read):
    name = workbook(Old=[["x"], [1]], New=[["x"], [2]])
    with pytest.raises(TailboundError, match=r"'Old', 'New'.*--sheet"):
        read(name)
    assert read(name, hints={"sheet": "new"}) == [2]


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
        (gzip.compress(b"x\n1\n"), "gzip"),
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
    assert "README.md" in read.scan.notes[0]
    assert read("dump/[0-9].*") == [1, 2.5]


def test_a_folder_name_can_be_the_group(write, read):
    for variant, value in (("A", 1), ("B%2F2", 2)):
        write(parquet({"x": [value]}), f"dump/variant={variant}/part-0.parquet")
    assert read("dump", by="variant") == {"A": [1], "B/2": [2]}


def test_rows_are_never_read_twice(write, read):
    with pytest.raises(TailboundError, match="named twice"):
        read(write("x\n1\n"), "*.csv")
    write(parquet({"x": [1]}), "table/part-0.parquet")
    Path("table/_delta_log").mkdir()
    with pytest.raises(TailboundError, match="versioned table"):
        read("table")


@pytest.mark.parametrize("name", ["run[1].parquet", "it's *.parquet", "s3:/bucket/x.parquet", "file:x.parquet"])
def test_an_odd_name_is_a_local_file(write, read, name):
    write(parquet({"x": [9]}), "run1.parquet")
    assert read(write(parquet({"x": [1]}), name)) == [1]


def test_an_address_is_not_fetched(write, read):
    with pytest.raises(TailboundError, match="Only local files"):
        read("nowhere://bucket/x.csv")
