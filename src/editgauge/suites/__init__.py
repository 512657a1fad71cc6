"""Suites and output folders: reading, pairing and checking them."""
