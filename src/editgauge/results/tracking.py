"""Names for means that experiment trackers accept."""

import re
from collections.abc import Iterable

from editgauge.core.digests import digest_data

_LONGEST_PART = 56  # Four of them stay under MLflow's 250 characters.

Mean = tuple[str, str, str, str, float]
"""A system, a score, an axis and a slice of it (both "" for the whole), and the value."""


class TrackedMeans(dict[str, float]):
    """One may also be looked up by its names as they are: `<system>/<score>/<axis>=<slice>`."""

    @classmethod
    def of(cls, means: Iterable[Mean]) -> "TrackedMeans":
        """Key each mean. No key is a folder of another, since a tracker may make files of them."""
        tracked = cls()
        tracked._by_names = {}
        for system, score, axis, tag, value in means:
            key, names = f"{_safe(system)}/{_safe(score)}", f"{system}/{score}"
            if axis:
                key, names = f"{key}_by_{_safe(axis)}/{_safe(tag)}", f"{names}/{axis}={tag}"
            tracked[key] = tracked._by_names[names] = value
        return tracked

    _by_names: dict[str, float]

    def __missing__(self, names: str) -> float:
        return self._by_names[names]


def _safe(name: str) -> str:
    """Return a name of letters, digits, `_`, `-` and inner dots. A changed one gains a digest."""
    kept = re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_PART].strip(".")
    return name if kept == name and name else f"{kept[: _LONGEST_PART - 7]}-{digest_data(name)[:6]}"
