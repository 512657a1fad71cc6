"""Records that are kept as strict JSON, which has no NaN, and reading what a release wrote."""

import json
import math
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from editgauge.core.errors import InputError


class Record(BaseModel):
    """A frozen result that holds only finite numbers."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def nan_to_none(value: float) -> float | None:
    """Return a number as a `Record` can hold it: None in place of NaN."""
    return float(value) if math.isfinite(value) else None


Stored = TypeVar("Stored", bound=BaseModel)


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
