"""The test of whether the order of the rows shows dependence."""
