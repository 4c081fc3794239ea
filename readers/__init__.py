"""Readers of users' files and objects. Each is imported when needed, for pandas is slow to load."""
