"""Judging one edit, and showing its faults."""
