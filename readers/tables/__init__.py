"""Tables of cells from any format, and their numbers and times."""
