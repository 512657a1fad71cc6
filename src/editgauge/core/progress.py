"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import math
import sys
from collections.abc import Generator, Iterable
from time import monotonic
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


def progress_bar(items: Iterable[T], description: str, total: int, *, show: bool) -> Generator[T]:
    """Yield `items`, showing how far along they are if `show`."""
    console = Console(stderr=True)
    if show and not console.is_interactive and not console.is_jupyter:
        yield from _logged(items, description, total)
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, disable=not show) as bar:
        yield from bar.track(items, total=total, description=description)


def _logged(items: Iterable[T], description: str, total: int) -> Generator[T]:
    start = last = monotonic()
    earlier: tuple[float, int] | None = None
    for done, item in enumerate(items, start=1):
        yield item
        # Ever more seldom, so that a night's work does not flood the log.
        if (now := monotonic()) - last >= max(_SECONDS_BETWEEN_LINES, (now - start) / 20):
            line, last = f"{description}: {done:,} of {total:,}", now
            if earlier:  # The pace counts from the first line, since loading comes before that.
                pace = (now - earlier[0]) / (done - earlier[1])
                line += f", about {math.ceil(pace * max(total - done, 0) / 60)} min left"
            earlier = earlier or (now, done)
            print(line, file=sys.stderr, flush=True)
