"""Users' TOML files, and what is wrong with them."""

import datetime
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from editgauge.core.errors import InputError, suggest
from editgauge.core.text import read_text

MAX_TOML_BYTES = 2**20
MAX_NESTING = 32

_MAX_DOTS = 500  # Before an equals sign. The parser's memory grows with their square.


def read_toml(path: Path) -> dict[str, Any]:
    """Return a file's content, in whatever encoding it was saved."""
    return parse_toml(read_text(path, limit=MAX_TOML_BYTES)[0], path)


def parse_toml(text: str, place: Path | str) -> dict[str, Any]:
    """Return the content of TOML text, which `place` names in errors. Dates come as text."""
    too_deep = InputError(f"{place}: is nested past the limit of {MAX_NESTING} levels. Flatten it.")
    if any(line.partition("=")[0].count(".") > _MAX_DOTS for line in text.split("\n")):
        raise too_deep
    try:
        return {key: _plain(value, MAX_NESTING - 1) for key, value in tomllib.loads(text).items()}
    except ValueError as error:  # A number of thousands of digits is no TOMLDecodeError.
        spaces = " It has no-break spaces: retype them." if "\u00a0" in text else ""
        raise InputError(
            f"{place}: is not valid TOML: {error}. Correct it there. Text goes in straight quotes, "
            f"and a path with backslashes in single ones.{spaces}"
        ) from None
    except RecursionError:
        raise too_deep from None


def _plain(value: object, levels: int) -> object:
    """Return a value as one that JSON can hold, since settings end up in records and digests."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if not isinstance(value, dict | list):
        return value
    if levels == 0:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _plain(item, levels - 1) for key, item in value.items()}
    return [_plain(item, levels - 1) for item in value]


def key_problems(error: ValidationError, place: str, model: type[BaseModel]) -> Iterator[str]:
    """Describe each key that `model` refused. `place` is put before it."""
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            yield f"{place}{key}: unknown key. {suggest(key, model.model_fields)}"
        elif problem["type"] == "missing":
            yield f"{place}{key}: is missing. Add it."
        else:
            cause = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
            yield f"{place}{key}{': ' if key else ''}{cause.rstrip('.')}."
