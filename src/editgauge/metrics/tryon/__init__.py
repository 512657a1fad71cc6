"""The dimensions of a try-on."""
