import bz2
import csv
import errno
import gzip
import io
import lzma

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tailbound import AssumptionViolated, TailboundError

CLEAN = "city,wait ms\nZürich,1.5\nGenève,2\nZürich,1003.25\nGenève,40\n"
GROUPS = {"Genève": [2, 40], "Zürich": [1.5, 1003.25]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_AS_CLEAN = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "accents stored apart": CLEAN.replace("Zürich,1.5", "Zu\u0308rich,1.5"),
    "title": "Waits in 2024, by city\n\n" + CLEAN,
    "padded title": "Waits,\n,\n" + CLEAN,
    "comments": "# exported 2024-01-02\n# by a script\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("2\n", "2\n\n   \n,\n") + "\n\n",
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "other case": CLEAN.replace("city,wait ms", "CITY ,Wait_MS"),
    "quotes": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in CLEAN.splitlines()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1003", "1.003"),
    "thousands commas": CLEAN.replace("1003.25", '"1,003.25"'),
    "semicolons in cells": "agent," + CLEAN.replace("\n", "\nx;y;z,").removesuffix("x;y;z,"),
    "saved index": ",city,wait ms\n" + "".join(f"{i},{line}\n" for i, line in enumerate(CLEAN.splitlines()[1:])),
}


@pytest.mark.parametrize("column", ["wait ms", None])
@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_file_as_people_save_it_reads_as_the_clean_one(write, read, form, column):
    assert read(write(SAME_AS_CLEAN[form]), column=column, by="city") == GROUPS


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_a_cut_one_is_refused(write, read, suffix, library):
    packed = library.compress(CLEAN.encode())
    assert read(write(packed, f"data.csv.{suffix}"), by="city") == GROUPS
    with pytest.raises(TailboundError, match="Cannot read"):
        read(write(packed[:-10], f"cut.csv.{suffix}"))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3\n4\n5\n", [3, 4, 5]),
        ("-1e-3\n", [-0.001]),
        ("Waits\n\nms\n3\n4\n", [3, 4]),
        ("g,x\nAlien,1\nUp,2\nTotal Recall,7\n", [1, 2, 7]),
        ("ms, in total\n3\n4\n", [3, 4]),
        ("Wert\n1\n2\n3\n4\n3,25\n", [1, 2, 3, 4, 3.25]),
        ("x\n−5\n3\n", [-5, 3]),
        ("g,x\na,$10.50\nb,-$20.00\n", [10.5, -20]),
        ("g;x\na;1.010,50 €\nb;20,00 €\n", [1010.5, 20]),
        ("g,x\na,10%\nb,0.7%\n", [0.1, 0.007]),
        ("g,x\na,12 ms\nb,14ms\n", [12, 14]),
        ("g,x\na,0:01:23\nb,0:00:02.5\n", [83, 2.5]),
        ("g,x\na,t\nb,f\n", [1, 0]),
        ("g,x\na,No\nb,yes\n", [0, 1]),
        ("paid,x\nno,5\nyes,7\n", [5, 7]),
        ("time,x\n12:00:01,5\n12:00:04,7\n", [5, 7]),
        ('name, x\n"Smith, J", 10.5\n"Doe, A", 20\n', [10.5, 20]),
        ('x, name\n10.5, "Smith, J"\n20, "Doe, A"\n', [10.5, 20]),
        ('"g"\t"x"\n"1"\t"A"\t10.5\n"2"\t"B"\t20\n', [10.5, 20]),
        ("g,x\na,10.5,\nb,20,\n", [10.5, 20]),
        ("# model\ng,x\n# adapted, once\n# 0.52\na,1\n#2,2\n# \n# took 4 s\n", [1, 2]),
        ("g\tx\na\t1.234\nb\t2\na\t2.501\n", [1.234, 2, 2.501]),
        ("wait\n1 234\n2 345\n", [1234, 2345]),
        ("g    x\na    1\n b  20\n", [1, 20]),
        ("passed\nTRUE\nfalse\n", [1, 0]),
        ('Wert\n"1,5"\n"2,5"\n', [1.5, 2.5]),
        ('note,x\n5" disk,1\nplain,2\n', [1, 2]),
        ('note,x\n"two\nlines, ""quoted""",1\nplain,2\n', [1, 2]),
        ("method,x\nsum,1\nmean,2\nsum,4\n", [1, 2, 4]),
        ("method,x\nmax,1\nsum,2\nsum,4", [1, 2, 4]),
    ],
)
def test_every_row_counts(write, read, text, values):
    assert read(write(text)) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Wert\n1,5\n2,5\n3,25\n", "row 2.*decimal commas"),
        ("1,5\n2,5\n3,25\n", "row 1.*decimal commas"),
        ("Wert\n" + "1\n" * 1500 + "3,25\n", "row 1502.*'3,25'.*decimal comma"),
        ("g,Wert\na,1\nb,2\na,2,5\nb,3\nb,4\n", "row 4.*decimal commas"),
        ('x\n"1,500"\n"2,500"\n', "row 2.*decimal="),
        ("g;x\na;1.500\nb;20\n", "'1.500'.*decimal="),
        ("g;x\na;1,5\nb;2.5\n", "row 2.*decimal="),
        ("g,x\na,N/A\nb,2\nc,3\n", "row 2: 'x' is 'N/A'.*nan_policy='omit'"),
        ("N/A\n2\n3\n", "row 1.*'N/A'"),
        ("12 ms\n2\n3\n", "row 1.*'12 ms'"),
        ("g,x\n\na,1\nb,12 ms\n", "row 4: 'x' is '12 ms'"),
        ('x\n1\n""\n2\n', "row 3: 'x' is empty"),
        ("x\n1\ninf\n", "row 3.*finite"),
        ("x\n1\n1e999\n", "row 3.*finite"),
        ("g,x\na,1\nb,2\nTotal,3\nCount,2\nMax,2\n", "row 4.*'Total'"),
        ("g,x\na,1\nb,2\nc,9\nMean,4\nStd,3.5\n", "row 5.*'Mean'"),
        ("g,x\na,1\nb,2\nTotal A,3\nc,5\nd,4\nTotal B,9\n", "row 4.*'Total A'"),
        ("g,x\na,1\nb,2\nSubtotal,3\n" + "c,5\n" * 20, "row 4.*'Subtotal'"),
        ('g,x\na,1\na,"2"5\na,3\n', "row 3: .*not a finite number"),
        ('text\tx\na\t1\n"unfinished\t2\nb\t900\n6 foot 2"\t4\nc\t5\n', "row 3: a quote opens here.*row 5"),
        ("g\tx\na\t1.234\nb\t980\na\t2.501\nb\t750\n", "'1.234' may have.*decimal="),
        ("g,x\na,12 ms\nb,2 s\n", "row 3.*one unit"),
        ("g,x\na,$12\nb,€2\n", "row 3.*one unit"),
        ("g,x\na,5k\nb,2k\n", "row 2.*'5k'"),
        ("g,x\na,1,5\nb,2,25\n", "decimal commas"),
        ("g,x\n1,1,5\n2,2,25\n", "decimal commas"),
        ("when,took\n1700000000,0:01:23\n1700000005,0:02:00\n", "several columns"),
        ("g,x\na,1\nb,2\nTotal,3\n\n", "row 4.*'Total'"),
        ("g,x\na,1\nb,2\nGrand total:,3\n", "row 4.*'Grand total:'"),
        ("x\n" + "".join(f"{i}\n" for i in [3, 1, 4, 15, 9, 2, 6, 5, 35, 80]), "row 11.*sum of the rows"),
        ("g,x\na,1\nb,2\nTotal,3\nMade today,", "row 4.*'Total'"),
        ("g,x\nGrand total,3\na,1\nb,2\n", "row 2.*'Grand total'"),
        ("user_id,x\n7,\n3,\n", "No column"),
        ("1," * 60_000, "over 50,000 cells"),
        ("g,x\na,1\nb\nc,3\nd,4\n", "row 3.*2 columns"),
        ('x,g\n1,a\n2,"b\n3,c\n4,d\n', "row 3.*quote"),
        ('x,g\n1,a\n2,"b\n3,"c\n4,d\n', "row 3.*quote"),
        ("g,x\na,1\ng,x\nb,2\n", "row 3: 'x' is 'x'"),
        ("name,2024\na,1\nb,2\n", "row 1.*header_row"),
        ("id,ms\n1,12 ms\n2,13 ms\n", "several columns of numbers: 'id', 'ms'"),
        ("a,b\nx,z\n", "No column"),
        ("x\n", "no rows"),
        ("", "no rows"),
    ],
    ids=lambda value: value[:30],
)
def test_a_doubtful_file_is_refused_with_the_cause(write, read, text, message):
    with pytest.raises(TailboundError, match=f"(?s){message}"):
        read(write(text))


@pytest.mark.parametrize(
    ("content", "column", "hints", "values"),
    [
        ("Wert\n1,5\n2,5\n3,25\n", None, {"decimal": ","}, [1.5, 2.5, 3.25]),
        ("g;x\na;1.500\nb;20\n", None, {"decimal": ","}, [1500, 20]),
        ("g;x\na;1.500\nb;20\n", None, {"decimal": "."}, [1.5, 20]),
        ("name,2024\na,1\nb,2\n", None, {"header_row": 1}, [1, 2]),
        ('g,x\na,"1,500"\nb,"2,500"\n', None, {"decimal": ","}, [1.5, 2.5]),
        ("# a b\n1.5 2.5\n3 4\n", "a", {}, [1.5, 3]),
        ("# a,b\n1.5,2.5\n3,4\n", "a", {}, [1.5, 3]),
        ("run ms\n1 120.5\n2 340.25\n", "ms", {}, [120.5, 340.25]),
        ("wait ms\n1 120.5\n2 340.25\n", "wait ms", {}, [1120.5, 2340.25]),
        ("model,7B,13B\nq1,1,0\nq2,0,1\n", "7B", {}, [1, 0]),
        ("model,7B\nq1,1\nq2,0\n", "7B", {}, [1, 0]),
        ("g,x\na,1\nb,2\nTotal,3\n", None, {"summary_rows": "data"}, [1, 2, 3]),
        ("g,x\na,1\nb,2\nTotal,3\n", None, {"where": "g <> 'Total'"}, [1, 2]),
        ("g,x\na,1\nb,timeout\nc,3\n", None, {"where": "x <> 'timeout'"}, [1, 3]),
        ("1,5\n2,6\n", "column2", {"header_row": 0}, [5, 6]),
        ("g x\na 1\nb 2\n", None, {"delimiter": " "}, [1, 2]),
        ("名前,値\nあ,1\n".encode("shift_jis"), "値", {"encoding": "shift_jis"}, [1]),
    ],
)
def test_the_remedy_in_each_message_works(write, read, content, column, hints, values):
    assert read(write(content), column, **hints) == values


def test_a_late_fraction_is_not_rounded(write, read):
    assert read(write("x\n" + "1\n" * 100_000 + "2.5\n"))[-2:] == [1, 2.5]


@pytest.mark.parametrize("header", ['a"; --', '"a""; --"'])
def test_a_name_is_only_text(write, read, header):
    assert read(write(f"{header},b\n1,2\n3,4\n"), column='a"; --') == [1, 3]
    assert read(write(f"{header}\n1\n3\n"), column='a"; --') == [1, 3]


def test_an_unknown_column_lists_the_nearest_first(write, read):
    with pytest.raises(TailboundError, match="nearest first: 'latency_ms', "):
        read(write("host,bytes,latency_ms\na,1,2\n"), column="latency")


def test_two_columns_with_one_name_are_refused(write, read):
    with pytest.raises(TailboundError, match="2 columns named 'x'"):
        read(write("x,x\n1,2\n"), column="x")


def test_what_is_passed_over_is_told(write, read):
    read(write("Title\n\ng,x\na,1\n\nb,2\n\n"))
    assert read.scan.report.notes == ["Passed over 1 row above the table in data.csv.", "Passed over 2 blank rows."]


def test_missing_values_are_dropped_on_request_and_counted(write, read):
    assert read(write("g,x\nNA,1\nNA,\n,5\nb,null\nb,2\n"), by="g", omit=True) == {"b": [2], "NA": [1]}
    assert read.scan.report.missing == {("NA",): [1], ("b",): [1]}
    assert read.scan.report.rows_unlabelled == 1


def test_a_group_with_only_missing_values_does_not_vanish(write, read):
    with pytest.raises(TailboundError, match="group 'b' has no rows"):
        read(write("g,x\na,1\nb,\n"), by="g", omit=True)


def test_the_row_of_a_late_fault_is_exact(write, read, small_pieces):
    lines = ["Title", "", "note,x", *['"two\nlines",1', "", "plain,0"] * 700, "late,7"]
    text = "\r\n".join(lines)
    with pytest.raises(AssumptionViolated, match=f"row {len(text.splitlines())}: 'x' is 7, .* ceiling"):
        read(write(text), support=(0, 1))


def test_a_label_that_does_not_decode_is_refused(write, read, small_pieces):
    name = write(("g,x\n" + "a,1\n" * 20_000 + "é,2\nè,3\n").encode("cp1252"))
    assert len(read(name)) == 20_002
    with pytest.raises(TailboundError, match=r"(?s)row 20002.*encoding="):
        read(name, by="g")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(3))
def test_the_encoding_is_found_wherever_the_sample_ends(write, read, encoding, shift):
    text = "g" + " " * shift + ",x\n" + "東京都東京都,1\n" * 6000
    assert read(write(text.encode(encoding)), by="g") == {"東京都東京都": [1] * 6000}


def test_a_row_past_the_limit_is_refused(write, read, small_pieces, monkeypatch):
    monkeypatch.setattr("tailbound.tables.formats.text.LONGEST_ROW", 5000)
    with pytest.raises(TailboundError, match="row 3: this row is over 5,000 characters"):
        read(write('g,x\na,1\n"b,2\n' + "c,3\n" * 5000))


@settings(max_examples=25, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.tuples(st.text('ab ,;"\t\n|é\\', max_size=30), st.floats(-1e9, 1e9)), min_size=1, max_size=20),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(write, read, small_pieces, rows, delimiter, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("note", "x"), *rows * 20])
    assert read(write(text.getvalue()), column="x", decimal=".") == [value for _, value in rows * 20]


@settings(
    max_examples=200, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.lists(st.sampled_from([*'x1,;"\n\n\r\t .-{}:[\0é', "\n1,2", "Total", "PAR1", '{"x":', "\ufeff"]), max_size=25)
)
def test_any_text_gives_values_or_a_message(write, read, parts):
    try:
        values = read(write("".join(parts)))
    except TailboundError:
        return
    assert 0 < len(values) <= len("".join(parts).splitlines())


def test_a_full_temporary_folder_is_not_blamed_on_the_file(write, read, monkeypatch):
    def full(*files):
        raise OSError(errno.EFBIG, "File too large")

    monkeypatch.setattr("shutil.copyfileobj", full)
    with pytest.raises(OSError, match="File too large"):
        read(write(gzip.compress(b"PAR1\0")))


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_cell_may_begin_with_a_quotation(write, read, delimiter):
    text = 'g,x\n"No" she said,1\n"a ""b"",\nc",2\n"a\\"b",3\n'.replace(",", delimiter)
    assert read(write(text), "x", by="g") == {'"No" she said': [1], f'a "b"{delimiter}\nc': [2], 'a"b': [3]}


@pytest.mark.parametrize("top", ["", '# 5" disks\n'])
def test_a_heading_inside_a_quoted_cell_is_no_comment(write, read, top):
    text = top + 'g,x\n"a\n# b\nc",1\n' + top + '"a\nc",2\n"a\n# d",3\n' + top + "e,4\n"
    assert read(write(text), "x", by="g") == {"a\n# b\nc": [1], "a\nc": [2], "a\n# d": [3], "e": [4]}


def test_one_file_casts_doubt_on_the_points_of_another(write, read):
    names = [write("g\tx\na\t1.234\n", "a.tsv"), write("g\tx\na\t2,5\n", "b.tsv")]
    with pytest.raises(TailboundError, match=r"(?s)decimal commas in b\.tsv.*decimal=','"):
        read(names, "x")
    assert read(names, "x", decimal=",") == [1234, 2.5]
