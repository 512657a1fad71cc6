"""All that leaves the server about a study. Nothing here names a system or a task."""

import math
from typing import Any

from editgauge.core.record import nan_to_none
from editgauge.study.analysis.screening import exclusions, rater_statistics
from editgauge.study.folder import Study
from editgauge.study.store import Slot
from editgauge.study.web.collector import VoteCollector

_INPUTS = ("source", "mask", "reference")
_SIDES = ("a", "b")


def rater_state(collector: VoteCollector, rater: str, preview: int | None = None) -> dict[str, Any]:
    """Return the rules, the rater's place, and their next two items, the second to load early.

    A `preview` is the number of items that someone who does not vote has gone past.
    """
    study, slots = collector.study, collector.slots[rater]
    revision, done = collector.progress(rater) if preview is None else (0, preview)
    return {
        "rules": study.protocol.model_dump(
            include={"question", "design", "scale", "faults", "rubric"}
        ),
        "revision": revision,
        "done": done,
        "total": len(slots),
        "items": [_item(study, slot) for slot in slots[done : done + 2]],
        "undo": slots[done - 1].key if done else None,
    }


def slot_picture(study: Study, slot: Slot, name: str) -> bytes | None:
    """Return one of the pictures that `rater_state` lists for a slot."""
    if system := dict(zip(_SIDES, slot.item.systems, strict=False)).get(name):
        return study.output_picture(slot.item.task, system)
    return study.input_picture(slot.item.task, name)


def rater_rows(collector: VoteCollector) -> list[dict[str, Any]]:
    """Return everyone's progress. Results are left out: seeing them invites stopping early."""
    votes = collector.study.votes()
    records, excluded = rater_statistics(votes), exclusions(votes)
    last_seen = collector.study.history().groupby("rater")["time"].last()
    return [
        {
            "rater": rater,
            "token": collector.tokens.get(rater),
            "preview": collector.previews.get(rater),
            "done": collector.progress(rater)[1],
            "total": len(slots),
            "excluded": rater in excluded,
            "checks_passed": int(records["checks_passed"].get(rater, 0)),
            "checks_seen": int(records["checks"].get(rater, 0)),
            "median_seconds": nan_to_none(records["seconds"].get(rater, math.nan)),
            "last_seen": last_seen.get(rater),
        }
        for rater, slots in collector.slots.items()
    ]


def _item(study: Study, slot: Slot) -> dict[str, Any]:
    task = slot.item.task
    inputs = study.materials.task(task).inputs
    return {
        "key": slot.key,
        "instruction": study.instruction(task),
        "inputs": [role for role in _INPUTS if role in inputs and role in study.protocol.show],
        "outputs": _SIDES[: len(slot.item.systems)],
    }
