"""The public functions that join stages: each command is a thin call of one."""
