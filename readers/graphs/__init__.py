"""Graphs from generators, files, traces, movements and Python objects."""
