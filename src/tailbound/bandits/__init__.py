"""Bandit policies that keep their guarantee under light-tailed noise."""
