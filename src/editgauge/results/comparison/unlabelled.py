"""The sampled outputs in which two systems differ, and which nobody has looked at.

Unchanged outputs keep their labels, so those that lack one are just where a loss would be.
"""

import pandas as pd

from editgauge.core.wording import list_some, quantity
from editgauge.results.model import Run
from editgauge.results.review.sample import drawn_outputs, reviewable


def request_for_labels(baseline: tuple[Run, str], candidate: tuple[Run, str]) -> str | None:
    """Ask for the labels that a pass needs. None if there are none, or a system has no review."""
    before, after = _outputs(*baseline), _outputs(*candidate)
    if before is None or after is None:
        return None
    after = after.loc[before.index]
    differs = before["key"] != after["key"]
    # A sample that came with shared labels ends where they do, which depends on the pictures.
    shared = bool((before["answered"] & after["answered"] & ~differs).any())
    drawn = before["drawn"] & (after["drawn"] | shared)
    gaps = [side.index[drawn & differs & side["usable"].isna()] for side in (before, after)]
    if not (count := sum(map(len, gaps))):
        return None
    tasks = list_some(dict.fromkeys([*gaps[1], *gaps[0]]))
    return (
        f"The sample lacks a label for {quantity(count, 'output')} in which the two differ "
        f"({tasks}). Label {'it' if count == 1 else f'these {count:,}'}: run `editgauge review` "
        f"with --sample {drawn.sum()}."
    )


def _outputs(run: Run, name: str) -> pd.DataFrame | None:
    system = next((system for system in reviewable(run) if system.name == name), None)
    if run.review is None or system is None:
        return None
    outputs = drawn_outputs(run, run.review, system)
    outputs["drawn"] = outputs.index < run.review.sample
    return outputs.set_index("task") if (outputs["drawn"] & outputs["answered"]).any() else None
