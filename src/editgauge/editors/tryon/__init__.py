"""The try-on pipeline on Flux Fill, and the adapters that it loads."""
