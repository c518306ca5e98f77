"""The estimators of a mean, one file for each kind of design."""
