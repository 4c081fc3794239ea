"""Decentralized learning over graphs, emulated with one Ray actor per node."""
