"""Fitting the surface head: `python -m tools.surface_head SWATCHES PHOTOS`."""
