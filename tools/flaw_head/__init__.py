"""Fitting the head that sees flaws, on photos and figures that have some planted in them."""
