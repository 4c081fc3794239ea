"""Shift registers, which build a graph filter's regressor from the neighbours' signals."""
