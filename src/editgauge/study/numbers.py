"""Numbers as people and spreadsheets write them in a cell."""

import math
import re
import unicodedata

from editgauge.core.text import fold

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "-")
"""What a cell without a value may hold, once folded."""

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII)


def read_number(text: str) -> float:
    """Read a number with a decimal point or comma; NaN for anything else."""
    plain = unicodedata.normalize("NFKC", fold(text)).replace("\u2212", "-").removeprefix("'")
    value = float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else math.nan
    return value if math.isfinite(value) else math.nan
