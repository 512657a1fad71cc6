"""The dimensions of any instructed edit."""
