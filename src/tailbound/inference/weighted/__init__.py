"""A weighted sum of the means of independent samples, and what rests on it: strata and proxies."""
