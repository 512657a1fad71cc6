"""Statistics over plain arrays."""

from editgauge.stats.frechet import frechet_distance

__all__ = ["frechet_distance"]
