"""A reviewer's labels of a random sample, and the usable rates that they correct."""
