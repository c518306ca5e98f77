"""Averages over a period of means that move. Proof: docs/proofs/drift.md.

`rows` buffers and checks, `tally` keeps each row's distance from a guess on a `grid`, and `limits` bets on those
distances, paying for clipping what `reach` says. `mean` is the result for one stream.
"""
