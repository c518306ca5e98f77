"""How wide the results are, and how often wrong. Every run is seeded, and nothing is timed."""
