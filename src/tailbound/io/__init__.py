"""Files, streams and Dask collections to summaries, and saved state."""
