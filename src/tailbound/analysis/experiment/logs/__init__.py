"""Raw logs of assignments and events, joined into one row for each unit."""
