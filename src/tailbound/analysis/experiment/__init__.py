"""An experiment that a TOML file describes."""
