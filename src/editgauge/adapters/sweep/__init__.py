"""`adapter sweep`."""
