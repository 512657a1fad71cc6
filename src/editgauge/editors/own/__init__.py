"""Editors whose code is the user's: a command, a worker process or a Python function."""
