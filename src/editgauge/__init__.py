"""Judge localized generative image edits."""
