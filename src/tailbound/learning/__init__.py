"""Guarantees for choosing a model from its losses."""
