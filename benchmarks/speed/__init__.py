"""How long the functions and commands take. Run these on a quiet machine."""
