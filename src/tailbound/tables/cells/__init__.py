"""What a cell means, judged alike for every format.

`fields` decides from a column's leading cells what it holds; `numbers`, `times` and `labels` convert it; `ranges` and
`totals` refuse rows. `expressions` has DuckDB compute a value from a row, with the types that `syntax` shows it needs.
"""
