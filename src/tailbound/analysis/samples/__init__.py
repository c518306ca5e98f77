"""From a table to each metric's samples, which the guard has accepted."""
