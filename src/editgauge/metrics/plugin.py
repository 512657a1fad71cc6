"""The names that another package needs to define a metric, gathered for `editgauge.metrics`."""

from editgauge.core.run import Column
from editgauge.metrics.base import Metric, NotMeasurable, Reading

__all__ = ["Column", "Metric", "NotMeasurable", "Reading"]
