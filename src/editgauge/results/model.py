"""A scored run as users get it: its data, with the methods that notebooks and trackers want."""

from html import escape

import pandas as pd

from editgauge.core.wording import list_some, quantity
from editgauge.results.data import (
    NOTE_COLUMNS,
    OUTPUT_DIGEST_LENGTH,
    ROW_KEYS,
    RUN_FORMAT,
    SET_SCORE_COLUMNS,
    Anchor,
    RunData,
    RunInfo,
    SetColumn,
    Status,
    SuiteInfo,
    SystemInfo,
)
from editgauge.results.summary.frames import every_mean, leaderboard_frame
from editgauge.results.tracking import TrackedMeans

__all__ = [
    "NOTE_COLUMNS",
    "OUTPUT_DIGEST_LENGTH",
    "ROW_KEYS",
    "RUN_FORMAT",
    "SET_SCORE_COLUMNS",
    "Anchor",
    "Run",
    "RunInfo",
    "SetColumn",
    "Status",
    "SuiteInfo",
    "SystemInfo",
]


class Run(RunData):
    """A scored run. `RunData` describes its attributes, such as `scores`, `slices` and `info`."""

    def __repr__(self) -> str:
        info, systems = self.info, [s.name for s in self.info.systems if not s.anchor]
        return (
            f"<Run of {info.suite.name} under {info.protocol['name']} v{info.protocol['version']}: "
            f"{quantity(len(self.slices), 'task')}, {quantity(len(systems), 'system')} "
            f"({list_some(systems)})>"
        )

    def _repr_html_(self) -> str:
        table = self.leaderboard().to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p>{escape(repr(self)[1:-1])}</p>{table}"

    def leaderboard(self) -> pd.DataFrame:
        """Return a row per system and anchor, best first, indexed by name.

        Its columns are `rank`, the primary score's mean with its 95% interval as `<score>_low`
        and `<score>_high`, `n`, `coverage`, `anchor`, and then the mean of every other score.
        After a review, `usable`, `usable_low` and `usable_high` come first.
        """
        return leaderboard_frame(self)

    def flat(self) -> dict[str, float]:
        """Return every mean that exists, for an experiment tracker.

        Keys are `<system>/<score>` and `<system>/<score>_by_<axis>/<slice>`. In a name that a
        tracker would refuse, `_` stands for the other signs, and a short digest follows.
        """
        return TrackedMeans.of(every_mean(self))
