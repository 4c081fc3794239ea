"""Average consensus."""
