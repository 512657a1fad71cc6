"""What the service tells Prometheus."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from editgauge.core.version import __version__
from editgauge.metrics.protocols.model import Rules
from editgauge.scoring.engine.result import Result

VERDICTS = {True: "accepted", False: "rejected", None: "unknown"}

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64)


class Monitor:
    """One service's metrics. No label holds a caller's text."""

    def __init__(self, rules: Rules, count_in_hand: Callable[[], float]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        about = {"version": __version__, "protocol": f"{rules.name} v{rules.version}"}
        Info("editgauge", "What judges the edits", registry=registry).info(about)
        Gauge(
            "editgauge_requests_in_hand", "Being read, waiting or being scored", registry=registry
        ).set_function(count_in_hand)
        self.batch_sizes = Histogram(
            "editgauge_batch_size", "Edits scored together", buckets=(1, 2, 4, 8), registry=registry
        )
        self._requests = Counter(
            "editgauge_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "editgauge_request_seconds",
            "From a request's headers to its answer",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._verdicts = Counter(
            "editgauge_verdicts", "Verdicts given", ["verdict", "needs_review"], registry=registry
        )
        self._faults = Counter("editgauge_faults", "Reasons given", ["code"], registry=registry)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        """Note an answer."""
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_result(self, result: Result) -> None:
        """Note a verdict and its faults."""
        doubt = "true" if result.needs_review else "false"
        self._verdicts.labels(VERDICTS[result.accepted], doubt).inc()
        for fault in result.faults:
            self._faults.labels(fault.code).inc()
