"""Two samples: independent, paired or live."""
