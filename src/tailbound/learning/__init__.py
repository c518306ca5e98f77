"""Choosing and ranking models from their scores on the same items, and bounds on a class of models before any data."""
