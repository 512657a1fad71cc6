"""The measures that papers report."""
