"""What every layer shares: the errors, the base of all results, checks of arguments, and formatting."""
