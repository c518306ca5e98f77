"""DuckDB does not promise the form of its syntax trees. These fail if a new version changes what is read from them."""

import pytest

import tailbound as tb
from tailbound.tables.cells import syntax


@pytest.mark.parametrize(
    ("expression", "use"),
    [
        ("x * 2", "value"),
        ("x > '60'", "value"),
        ("x::double", "value"),
        ("list_transform(x, lambda each: each + 1)", "value"),
        ("try_cast(x as double)", "attempt"),
        ("x is null", "presence"),
        ("x = '1.10'", "text"),
        ("x in ('a', 'b')", "text"),
        ("x like '2024%'", "text"),
        ("x::varchar", "text"),
        ("left(x, 3)", "text"),
        ("x::date", "time or text"),
        ("x = '2024-03-01'", "time or text"),
        ("x in ('2024-03-01', '2024-03-02')", "time or text"),
        ("extract(hour from x)", "time or text"),
        ("x between '2024-03-01' and '2024-03-02'", "time"),
        ("x < '18:00'", "time"),
        ("x < '2024-03-01 18:00:00+02:00'", "zoned time"),
    ],
)
def test_the_use_of_a_column(expression, use):
    assert syntax.uses_in_query(syntax.tree_of(f"select {expression}")) == {"x": {use}}


def test_the_uses_in_a_query():
    tree = syntax.tree_of("select a as b, count(c) over (partition by d) from data order by b")
    uses = syntax.uses_in_query(tree)
    assert (uses["a"], uses["c"], uses["d"]) == ({"label", "order"}, {"presence"}, {"label"})


def test_a_tree_is_written_out_again(read):
    assert read({"a b": [7.0], "c": [{"d": 2}]}, '"a b" // c.d') == [3]
    assert tb.read({"A b": [1], "c": [2], "d": [3]}).columns_in("a_b / c + c") == ["A b", "c"]
