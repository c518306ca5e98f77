"""Follows the rows of a table as they arrive, until there is a reason to stop. Manual: docs/watch.md."""
