"""Counts, lists and the names of arguments, in the sentences that users read."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_on_command_line = False


def quantity(count: int, noun: str) -> str:
    """Write a count with its noun, such as `1 rater` or `1,213 votes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def list_some(names: Iterable[str], limit: int = 3, separator: str = ", ") -> str:
    """Join the first few names for a message, and count the rest."""
    every = list(names)
    rest = f" and {len(every) - limit} more" if len(every) > limit else ""
    return separator.join(every[:limit]) + rest


def said_of_one(subject: str, predicate: str) -> str:
    """Make a sentence of what is said of several things, in which only the first verb shows it."""
    verb, space, rest = predicate.partition(" ")
    verb = {"are": "is", "have": "has"}.get(verb, f"{verb}s")
    return f"{subject} {verb}{space}{rest}."


def option(name: str, value: object = None, *, flag: str = "") -> str:
    """Name an argument as its caller would: `batch_size=8` in Python, else `--batch-size 8`.

    `flag` is for one that the command line calls otherwise.
    """
    if not _on_command_line:
        return name if value is None else f"{name}={value!r}"
    flag = "--" + (flag or name).replace("_", "-")
    return flag if value is None or isinstance(value, bool) else f"{flag} {value}"


@contextmanager
def naming_flags() -> Iterator[None]:
    """Have `option` name flags, in every thread, while a command runs."""
    global _on_command_line
    _on_command_line = True
    try:
        yield
    finally:
        _on_command_line = False


def harmless(text: str) -> str:
    """Spell out the control characters that could command a terminal. Line ends and tabs stay."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", lambda c: ascii(c[0])[1:-1], text)
