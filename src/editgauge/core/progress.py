"""A progress bar on stderr."""

from collections.abc import Generator, Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")


def progress_bar(items: Iterable[T], description: str, total: int, *, show: bool) -> Generator[T]:
    """Yield `items`, showing how far along they are if `show`."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), disable=not show) as bar:
        yield from bar.track(items, total=total, description=description)
