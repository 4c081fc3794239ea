"""The scenario schema, readers of users' files, and the bundled scenarios."""
