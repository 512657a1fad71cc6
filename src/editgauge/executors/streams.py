"""The work that is left, and what becomes of a shard whose worker died."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from editgauge.executors.actor import Role

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_TRIES = 3
"""An item is given up once this many workers have died with it in hand."""


@dataclass(frozen=True)
class Lost:
    """Stands for the result of an item that was given up."""

    reason: str


@dataclass(frozen=True)
class Shard(Generic[Item]):
    """Items that go to a worker together, and how many workers have died on them."""

    items: Sequence[Item]
    deaths: int = 0


class Stream(Generic[Item, Result]):
    """The shards of one role, each drawn only when a worker is about to be free.

    Attributes:
        name: What is being run, for messages.
        exclusive: One worker at a time may serve it.
        in_doubt: A worker has died on it, and none has since shown that its models load.
    """

    def __init__(
        self,
        name: str,
        role: Role[Item, Result],
        shards: Iterable[Sequence[Item]],
        *,
        exclusive: bool = False,
    ) -> None:
        self.name = name
        self.role = role
        self.exclusive = exclusive
        self.in_doubt = False
        self._fresh = iter(shards)
        self._waiting: deque[Shard[Item]] = deque()

    def has_work(self) -> bool:
        """Tell whether `take` has a shard to give."""
        if not self._waiting and (items := next(self._fresh, None)) is not None:
            self._waiting.append(Shard(items))
        return bool(self._waiting)

    def take(self) -> Shard[Item]:
        """Return the next shard."""
        return self._waiting.popleft()

    def put_back(self, shard: Shard[Item], cause: str) -> Lost | None:
        """Queue a dead worker's items one by one, so that the next death names its cause.

        Returns:
            What to record, if the shard is a single item that has had all its tries.
        """
        self.in_doubt = True
        if (deaths := shard.deaths + 1) == MOST_TRIES:
            return Lost(f"its worker died on each of {MOST_TRIES} tries ({cause})")
        self._waiting += (Shard([item], deaths) for item in shard.items)
        return None
