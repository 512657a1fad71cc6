"""`score` and `check`: from a suite and folders of outputs to a run."""
