"""Premises about the rows, and the checks that refuse data which contradict them."""
