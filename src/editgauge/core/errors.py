"""The errors that editgauge raises on purpose. Each maps to an exit status."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class EditgaugeError(Exception):
    """A failure whose message tells the user the place, the cause and the fix."""

    exit_status = 4


class Problem(str):
    """One thing that is wrong with the input. As a string, it is the whole message.

    Attributes:
        place: The row, file or argument, such as `tasks.csv:41`; "" if only the text says it.
        text: The cause and the fix.
        task: The id of the task whose files are at fault, if they are.
        code: For such a task, `file-unreadable` or `file-size-mismatched`.
    """

    place: str
    text: str
    task: str | None
    code: str | None

    def __new__(
        cls, place: object, text: str, task: str | None = None, code: str | None = None
    ) -> Self:
        problem = super().__new__(cls, f"{place}: {text}" if place else text)
        problem.place, problem.text, problem.task, problem.code = str(place), text, task, code
        return problem

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return self.place, self.text


def as_problem(message: str) -> Problem:
    """Return a message as a record, which it may be already."""
    return message if isinstance(message, Problem) else Problem("", message)


class InputError(EditgaugeError, ValueError):
    """Bad input or usage. `problems` holds every one that was found."""

    exit_status = 2

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = tuple(map(as_problem, problems))

    def __str__(self) -> str:
        return "\n".join(self.problems)


class ResourceError(EditgaugeError):
    """The run could not go on: a disk, a model or a service failed."""


def error_as_json(error: EditgaugeError) -> dict[str, object]:
    """Return an error for a program: its whole message, and each problem with its place."""
    problems = error.problems if isinstance(error, InputError) else ()
    return {
        "error": str(error),
        "problems": [{"field": each.place or None, "message": each.text} for each in problems],
    }


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the nearest known name, or all of them where none is near."""
    names = list(known)
    if near := get_close_matches(name, names, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
