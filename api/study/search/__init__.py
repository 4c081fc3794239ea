"""A search for the best or worst values of some keys, or for a fault that breaks an algorithm."""
