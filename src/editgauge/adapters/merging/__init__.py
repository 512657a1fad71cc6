"""`adapter merge`."""
