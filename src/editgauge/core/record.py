"""Records that are kept as strict JSON, which has no NaN, and reading what a release wrote."""

import json
import math
from collections.abc import Iterator, Sized
from html import escape
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from editgauge.core.errors import InputError

Stored = TypeVar("Stored", bound=BaseModel)

_LONGEST_REPR = 400  # Characters of one field; enough for an edit's scores.


class Frozen(BaseModel):
    """A result that cannot be changed, and that shows itself briefly however much it holds."""

    model_config = ConfigDict(frozen=True)

    def __repr_args__(self) -> Iterator[tuple[str, object]]:
        return ((name, _brief(value)) for name, value in self)

    def _repr_html_(self) -> str:
        cells = ((name, escape(str(_brief(value)))) for name, value in self)
        rows = "".join(f"<tr><th>{name}</th><td>{text}</td></tr>" for name, text in cells)
        return f"<table><caption>{type(self).__name__}</caption>{rows}</table>"


class Record(Frozen):
    """One that holds only finite numbers."""

    model_config = ConfigDict(allow_inf_nan=False)


class _Elided(str):
    __repr__ = str.__str__


def _brief(value: object) -> object:
    if len(repr(value)) <= _LONGEST_REPR:
        return value
    if isinstance(value, str):
        return value[:_LONGEST_REPR] + "..."
    size = f" of {len(value):,}" if isinstance(value, Sized) else ""
    return _Elided(f"<{type(value).__name__}{size}>")


def nan_to_none(value: float) -> float | None:
    """Return a number as a `Record` can hold it: None in place of NaN."""
    return float(value) if math.isfinite(value) else None


def parse_stored(
    kind: type[Stored], content: bytes | str, place: Path | str, *, newest: int, fix: str
) -> Stored:
    """Return the record, if its `format_version` is at most `newest`.

    Raises:
        InputError: It is damaged, for which `fix` is the advice, or a newer editgauge wrote it.
    """
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not valid JSON ({error}). {fix}") from error
    # Before validation, since a newer format need not have today's fields.
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > newest:
        raise InputError(
            f"{place}: has format version {version}, but this editgauge reads up to {newest}. "
            "Upgrade editgauge."
        )
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "content"
        raise InputError(f"{place}: {field}: {first['msg']}. {fix}") from error
