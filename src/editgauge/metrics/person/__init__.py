"""Parsing a person: their garments, skin, head and bag, and the parts of their body."""
