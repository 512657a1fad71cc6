"""Types, image reading, digests, the cache, run files and errors."""
