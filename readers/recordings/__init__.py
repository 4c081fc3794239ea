"""Recorded signals, with a row for each step and a column for each node."""
