"""Models behind their makers' APIs."""
