"""Work that several readers of one object share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, Generic, Self, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


@dataclass(frozen=True)
class Given(Generic[T]):
    """An argument that `once` does not tell apart, for work that can be given but one value."""

    value: T = field(compare=False)


class Memoized:
    """Keeps the results of functions of itself, for as long as it lives."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._lock = RLock()

    def once(self, work: Callable[[Self, *Arguments], T], *arguments: *Arguments) -> T:
        """Return `work(self, *arguments)`, computed once however many threads ask for it."""
        key = (work, arguments)
        with self._lock:
            if key not in self._results:
                self._results[key] = work(self, *arguments)
            result: T = self._results[key]
        return result
