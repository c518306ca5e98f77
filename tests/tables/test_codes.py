"""Labels that look like numbers stay themselves in expressions and queries."""

import pytest

from tailbound import TailboundError

CODES = "g,x\n007,1\n7,2\n1.10,3\n1.1,4\n"
APART = {"007": [1], "7": [2], "1.10": [3], "1.1": [4]}


@pytest.mark.parametrize("by", ["g::varchar", "lower(g)", "concat(g)", "left(g, 4)"])
def test_functions_of_text_see_the_text(write, read, by):
    assert read(write(CODES), "x", by=by) == APART


@pytest.mark.parametrize(
    "sql",
    [
        "from data",
        "select g, sum(x) as x from data group by g",
        "select h as g, x from (select g as h, x from data) order by x",
        "select g, max(x) over (partition by g) as x from data",
        "select g::varchar as g, x from data where g <> '1.100' order by g",
    ],
)
def test_a_query_keeps_labels_apart(write, read, sql):
    assert read(write(CODES), "x", by="g", sql=sql) == APART


@pytest.mark.parametrize(
    "sql",
    [
        "select x from data order by x limit 1",
        "select x from data order by 1 limit 1",
        "from data order by all limit 1",
        "select min(z) from (select y as z from (select x as y from data))",
        "select min(y) from data as other(y)",
        "select min(columns(*)) from data",
    ],
)
def test_a_query_sorts_numbers_as_numbers(write, read, sql):
    assert read(write("x\n100\n9\n20\n"), sql=sql) == [9]


def test_a_query_that_would_merge_labels_is_refused(write, read):
    with pytest.raises(TailboundError, match=r"row 3: 'g' is '7', the same number.*g::varchar"):
        read(write(CODES), "x", sql="select g, sum(x) as x from data group by g order by g")


def test_a_query_is_not_stopped_by_a_column_that_it_does_not_use(write, read):
    assert len(read(write("note,x\n" + ",1\n" * 2000 + "late,2\n"), "x", sql="from data")) == 2001


@pytest.mark.parametrize("first", [2**53, 2**64 - 2, 10**25])
def test_long_identifiers_are_exact(write, read, first):
    name = write(f"id,x\n{first},1\n{first + 1},2\nNA,3\n")
    assert read(name, "x", where=f"id = {first + 1}") == [2]
    assert read(name, sql="select x from data where id % 2 = 1") == [2]


def test_try_cast_gives_a_value_for_other_text(write, read):
    name = write("g;x\na;1.234,5\nb;timeout\nc;2.500\n")
    assert read(name, "coalesce(try_cast(x as double), 9000)") == [1234.5, 9000, 2500]
    assert read(name, sql="select sum(try_cast(x as double)) from data") == [3734.5]


@pytest.mark.parametrize("where", ["t > '12:00:00'", "hour(t::time) = 13", "x > '60'"])
def test_times_of_day_can_be_compared(write, read, where):
    assert read(write("t,x\n09:00:00,7\n13:00:00,100\n"), "x", where=where) == [100]


def test_an_accent_in_a_filter_matches_or_is_refused(write, read):
    assert read(write("g,x\nZoe\u0308,1\nZoë,2\nb,3\n"), "x", where="g = 'Zoë'") == [1, 2]
    with pytest.raises(TailboundError, match="did not decode"):
        read(write(("g,x\n" + "a,1\n" * 20_000 + "Zoë,2\n").encode("cp1252")), "x", where="g <> 'Zoë'")


def test_whole_division_is_the_same_for_floats(read):
    assert read({"x": [1, 3]}, "x // 2 // 1") == read({"x": [1.0, 3.0]}, "x // 2 // 1") == [0, 1]
