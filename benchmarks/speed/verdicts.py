"""Timing calls, and printing each figure beside its target."""

import statistics
import time
from collections.abc import Callable


def timed(call: Callable[[], float], repeats: int) -> tuple[float, float]:
    """Return a call's value and its median seconds. Several repeats follow one that warms up."""
    if repeats > 1:
        call()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - start)
    return float(value), statistics.median(seconds)


def say(text: str) -> None:
    print(f"  {text}", flush=True)


def at_least(name: str, value: float, target: float, unit: str = "×") -> None:
    _verdict(f"{name}: {value:.2f}{unit}, target at least {target:g}{unit}", value >= target)


def under(name: str, value: float, target: float, unit: str) -> None:
    _verdict(f"{name}: {value:.2f}{unit}, target under {target:g}{unit}", value < target)


def agree(name: str, gap: float) -> None:
    """Stop if two tools differ by more than 1e-6, since their times would then mean nothing."""
    if not gap <= 1e-6:
        raise SystemExit(f"{name} differs from editgauge by {gap:.1e}, which is more than 1e-6.")
    say(f"{name} agrees to {gap:.0e}")


def _verdict(text: str, met: bool) -> None:
    say(f"{'met' if met else 'MISSED':<7}{text}")
