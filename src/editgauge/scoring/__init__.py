"""The loop over tasks and systems, and the protocols that it follows."""
