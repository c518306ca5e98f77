"""Any source of rows as batches of checked columns."""
