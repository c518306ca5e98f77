"""Fitting an assumption, and refuting a tail or the independence of rows."""
