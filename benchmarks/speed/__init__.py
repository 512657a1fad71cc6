"""editgauge beside the tools that a user would pick instead, where no network is needed."""
