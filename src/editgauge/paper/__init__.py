"""The table of a try-on paper."""
