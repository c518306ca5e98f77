"""Any source of rows as batches of checked columns.

`table` says what the rows are, and `scan` and `pairs` read them. `sources/` finds the files, `formats/` cuts each into
pieces, and `cells/` says what each cell means. `rows` turns one piece into numbers, on any core, and `units` and
`blocks` pool them. Arrow parses CSV and Parquet; DuckDB (`engine`) parses JSON, computes expressions and pools units.
"""
