"""Sample sizes, for a margin or for an experiment."""
