"""Results' records as text tables, Markdown and HTML."""
