"""A user's `Cost`."""
