"""Fits the head that names a region's material. Run `python -m tools.namer --help`."""
