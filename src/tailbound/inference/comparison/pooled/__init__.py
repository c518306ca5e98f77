"""Two independent samples in one test."""
