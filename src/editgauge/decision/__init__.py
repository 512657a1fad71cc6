"""The `compare` command: two systems, from one run or two, to a decision."""
