"""Fitting an assumption on the tail, and refuting one."""
