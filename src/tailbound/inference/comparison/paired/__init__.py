"""Two columns measured on the same items."""
