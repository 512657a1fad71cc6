"""What a fitted protocol would do to a run's verdicts, and whether that can be right."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from editgauge.results.model import ROW_KEYS, Run
from editgauge.results.verdict import quality_again
from editgauge.study.calibration.records import Calibration, Flips

_GOOD_ANCHOR = "exemplar"
_ANCHORS = {
    _GOOD_ANCHOR: "the ground truth",
    "paste": "a flat paste of the reference",
    "identity": "the unedited source",
}


def checked(
    found: Calibration, run: Run, fitted: dict[str, Any], rated: Run, passes: pd.DataFrame | None
) -> tuple[Calibration, list[str]]:
    """Return a calibration with its flips, `unsafe` if it must not be used, and warnings.

    Args:
        found: The fit.
        run: The whole run.
        fitted: The protocol that the fit makes.
        rated: The run with only the seeds that were rated.
        passes: The answers, if they are passes and fails.
    """
    anchors = [system.name for system in run.info.systems if system.anchor]
    verdicts = _verdicts_under(run, fitted)
    passed = verdicts.head(0)
    if passes is not None:
        passed = _passed_outputs(verdicts.merge(rated.scores[list(ROW_KEYS)]), passes)
    update = {
        "flips": _count_flips(verdicts, passed, anchors),
        "outcome": "unsafe" if _is_unsafe(verdicts, passed, anchors) else found.outcome,
    }
    return found.model_copy(update=update), list(_harms(verdicts, passed, anchors))


def _verdicts_under(run: Run, protocol: dict[str, Any]) -> pd.DataFrame:
    """Return each scored output's keys, and whether it is accepted `before` and `after`."""
    rows = run.scores[run.scores["status"] == "ok"]
    table = rows[list(ROW_KEYS)].copy()
    for name, each in (("before", run.info.protocol), ("after", protocol)):
        quality = quality_again(
            run.info.model_copy(update={"protocol": each}), rows, by_words=False
        )
        table[name] = (quality >= each["threshold"]).where(quality.notna())
    return table.dropna().astype({"before": bool, "after": bool})


def _passed_outputs(verdicts: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Return those of the verdicts whose output most of its raters passed."""
    shares = answers.groupby(["task", "system"], as_index=False)[["value"]].mean()
    return verdicts.drop_duplicates(["task", "system"]).merge(shares[shares["value"] > 0.5])


def _count_flips(verdicts: pd.DataFrame, passed: pd.DataFrame, anchors: list[str]) -> Flips:
    """Count the verdicts on systems' outputs that change."""
    made = verdicts[~verdicts["system"].isin(anchors)]
    return Flips(
        outputs=len(made),
        now_accepted=int((made["after"] & ~made["before"]).sum()),
        now_rejected=int((made["before"] & ~made["after"]).sum()),
        passed=len(passed),
        passed_rejected_before=int((~passed["before"]).sum()),
        passed_rejected_after=int((~passed["after"]).sum()),
    )


def _harms(verdicts: pd.DataFrame, passed: pd.DataFrame, anchors: list[str]) -> Iterator[str]:
    """Say where the fit would more often be wrong about an anchor, or about what raters passed."""
    for name in anchors:
        rows, good = verdicts[verdicts["system"] == name], name == _GOOD_ANCHOR
        before, after = (int((rows[side] != good).sum()) for side in ("before", "after"))
        if after > before:
            yield (
                f"The fit {'rejects' if good else 'accepts'} {_ANCHORS.get(name, name)} on {after} "
                f"of {len(rows)} tasks, against {before} before."
            )
    for system, rows in passed.groupby("system"):
        before, after = (int((~rows[side]).sum()) for side in ("before", "after"))
        if after > before:
            yield (
                f"The fit rejects {after} of the {len(rows)} outputs of {system} that people "
                f"passed, against {before} before."
            )


def _is_unsafe(verdicts: pd.DataFrame, passed: pd.DataFrame, anchors: list[str]) -> bool:
    """Tell whether the fit turns to rejecting most passes, or most truths while it takes fakes."""

    def turns(rows: pd.DataFrame, to: bool) -> bool:
        before, after = ((rows[side] == to).mean() for side in ("before", "after"))
        return bool(after > max(before, 0.5))

    wrong = {
        name: turns(verdicts[verdicts["system"] == name], to=name != _GOOD_ANCHOR)
        for name in anchors
    }
    return turns(passed, to=False) or (wrong.pop(_GOOD_ANCHOR, False) and any(wrong.values()))
