"""The dimensions of a material edit."""
