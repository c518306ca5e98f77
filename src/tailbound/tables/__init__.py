"""Any source of rows as batches of checked columns.

`table` says what the rows are, and `scan` and `pairs` read them. `origins` and `sources` find the files, `formats/`
cuts each into pieces of cells, and `rows` turns one piece into numbers, on any core. What a cell means is judged in
`numbers`, `labels`, `ranges` and `totals`, alike for every format. DuckDB (`engine`) parses text, and runs
`expressions` and `units`; `syntax` and `fields` decide the type in which it sees each column.
"""
