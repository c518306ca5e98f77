"""The benchmark gate: timing two programs in random pairs."""
