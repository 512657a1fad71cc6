"""The try-on pipeline on Flux Fill, and its adapters."""
