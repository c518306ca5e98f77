"""Changes that multiply every value by one factor."""
