"""Tables to readouts: metrics, groups, units, pairs, gates and the shares of δ."""
