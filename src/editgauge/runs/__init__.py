"""A scored run: in memory, on disk, and summed up."""
