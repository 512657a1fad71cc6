"""Users' TOML files, and what is wrong with them."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from editgauge.core.errors import InputError, suggest
from editgauge.core.text import read_text


def read_toml(path: Path) -> dict[str, Any]:
    """Return a file's content, in whatever encoding it was saved."""
    try:
        return tomllib.loads(read_text(path)[0])
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: is not valid TOML: {error}. Correct it there. Text goes in straight quotes, "
            "and a path with backslashes in single ones."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply. Flatten it.") from None


def key_faults(error: ValidationError, place: str, model: type[BaseModel]) -> Iterator[str]:
    """Describe each key that `model` refused. `place` is put before it."""
    for fault in error.errors():
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            yield f"{place}{key}: unknown key. {suggest(key, model.model_fields)}"
        elif fault["type"] == "missing":
            yield f"{place}{key}: is missing. Add it."
        else:
            cause = fault["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
            yield f"{place}{key}{': ' if key else ''}{cause.rstrip('.')}."
