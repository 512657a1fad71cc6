"""All that leaves the server about a study. Nothing here names a system or a task."""

from dataclasses import dataclass
from typing import Any

from editgauge.study.folder import Study
from editgauge.study.store import Slot
from editgauge.study.web.collector import Progress, VoteCollector

_INPUTS = ("source", "mask", "reference")
_SIDES = ("a", "b")


@dataclass(frozen=True)
class RaterRow:
    """A line of the organiser's page."""

    rater: str
    token: str | None
    preview: str | None
    done: int
    total: int
    checks_passed: int
    checks_seen: int
    median_seconds: float | None
    last_seen: str | None


def rater_state(collector: VoteCollector, rater: str, preview: int | None = None) -> dict[str, Any]:
    """Return the rules, the rater's place, and their next two items, the second to load early.

    A `preview` is the number of items that someone who does not vote has gone past.
    """
    study, slots = collector.study, collector.slots[rater]
    at = collector.progress(rater) if preview is None else Progress(0, preview, slots)
    return {
        "rules": study.protocol.model_dump(include={"question", "design", "scale", "rubric"}),
        "revision": at.revision,
        "done": at.done,
        "total": len(at.slots),
        "items": [_item(study, slot) for slot in at.slots[at.done : at.done + 2]],
        "undo": at.slots[at.done - 1].key if at.done else None,
    }


def slot_picture(study: Study, slot: Slot, name: str) -> bytes | None:
    """Return one of the pictures that `rater_state` lists for a slot."""
    if system := dict(zip(_SIDES, slot.item.systems, strict=False)).get(name):
        return study.output_picture(slot.item.task, system)
    return study.input_picture(slot.item.task, name)


def rater_rows(collector: VoteCollector) -> list[RaterRow]:
    """Return everyone's progress. Results are left out: seeing them invites stopping early."""
    table = collector.study.votes().table
    last_seen = collector.study.history().groupby("rater")["time"].last()
    rows = []
    for rater in collector.slots:
        own = table[table["rater"] == rater]
        seconds = own["seconds"].dropna()
        rows.append(
            RaterRow(
                rater=rater,
                token=collector.tokens.get(rater),
                preview=collector.previews.get(rater),
                done=len(own),
                total=len(collector.slots[rater]),
                checks_passed=int(own["correct"].sum()),
                checks_seen=int(own["correct"].count()),
                median_seconds=float(seconds.median()) if len(seconds) else None,
                last_seen=last_seen.get(rater),
            )
        )
    return rows


def _item(study: Study, slot: Slot) -> dict[str, Any]:
    task = slot.item.task
    inputs = study.materials.task(task).inputs
    return {
        "key": slot.key,
        "instruction": study.instruction(task),
        "inputs": [role for role in _INPUTS if role in inputs and role in study.protocol.show],
        "outputs": _SIDES[: len(slot.item.systems)],
    }
