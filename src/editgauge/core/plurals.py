"""Counts in sentences."""


def quantity(count: int, noun: str) -> str:
    """Write a count with its noun, such as `1 rater` or `1,213 votes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
