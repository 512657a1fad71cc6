"""Whether the edited part looks like a photograph."""
