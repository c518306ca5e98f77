"""The small, mergeable form in which the engines see data."""
