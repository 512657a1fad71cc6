"""The protocols that run networks, beside a plain script and beside their bare passes."""
