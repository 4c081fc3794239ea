"""Fitting one model to a table whose rows are dealt out to the nodes."""
