"""Editing data sets as they are distributed. Each reader turns one into a manifest's rows."""
