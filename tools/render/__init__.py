"""Seeded, path-traced interiors: the demo suite, fresh test scenes and depth training data."""
