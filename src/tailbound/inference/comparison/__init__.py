"""Two samples: independent, paired or live; their means, ratios or quantiles.

`compare` starts in independent.py, and ratios in ratio.py. Both reach the pooled test: residuals.py compresses the
rows, clipping.py fixes the levels, terms.py builds the coefficients, pooled.py searches the box, and limits.py and
region.py read off both scales. two_sample.py holds the result.
"""
