"""Fitting the head that parses people, on figures that are drawn here."""
