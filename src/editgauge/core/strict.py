"""Results that are written as strict JSON, which has no NaN."""

import math

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen result that holds only finite numbers."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def known(value: float) -> float | None:
    """Return a number as a `Record` can hold it: None in place of NaN."""
    return float(value) if math.isfinite(value) else None
