"""A small Flux Fill, adapted to try-on tasks drawn as pixel art. See docs/validation.md."""
