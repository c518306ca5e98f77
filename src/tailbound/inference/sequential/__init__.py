"""Intervals that hold at every time: streams, betting and the monitors."""
