"""Safe-side arithmetic, checked inputs, the errors and the base of all results."""
