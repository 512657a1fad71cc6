"""Outputs that would be scored without complaint, but that a person should hear about."""
