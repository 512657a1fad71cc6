"""Calling web services."""
