"""The errors that editgauge raises on purpose. Each maps to an exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class EditgaugeError(Exception):
    """A failure whose message tells the user the place, the cause and the fix."""

    exit_status = 4


class InputError(EditgaugeError, ValueError):
    """Bad input or usage. Holds every fault that was found, one message each."""

    exit_status = 2

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(self.faults)


class ResourceError(EditgaugeError):
    """The run could not go on: a disk, a model or a service failed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the nearest known name, or all of them where none is near."""
    names = list(known)
    if near := get_close_matches(name, names, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
