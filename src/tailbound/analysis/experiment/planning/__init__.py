"""Plans for the analysis that will be run: from a history of units, or from raw logs."""
