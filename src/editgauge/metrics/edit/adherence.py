"""Adherence: was the edit that was asked for made?"""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from editgauge.core.digests import digest_file
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import (
    Case,
    Features,
    Need,
    NotMeasurable,
    Reading,
    TextNeed,
    require_region,
)
from editgauge.metrics.difference import difference, quantile, unchanged
from editgauge.metrics.measures import amounts, measured
from editgauge.metrics.request import tagger
from editgauge.metrics.request.reader import Change, read_request
from editgauge.metrics.scene import Scene
from editgauge.suites.model import Task

_PROMPT, _WHOLE = "this is a photo of {}.", "<instruction>"
_MAX_QUOTE = 60
_CHANGED_SHARE = 0.05  # A loose mask may hold a small edit.
_PLAINLY_SHOWN = 0.2  # A cosine that SigLIP hardly ever exceeds.


class Adherence(AlignedMetric):
    """Measures whether the region changed, shows what was asked for, and no longer what was to go.

    It cannot see counts, positions, poses or lettering.
    """

    version = 2
    columns = amounts(
        unchanged="1 where the region did not change, falling to 0 as it does",
        not_shown="How far SigLIP's cosine of a close crop with what was asked for falls short",
        not_replaced="Its cosine with what was to be replaced, less that with the new thing",
        still_there="The region's cosine with what was to go, less half of its fall",
    )
    requires = ("source", "mask")
    backbones = ("siglip",)

    def shipped_digests(self) -> list[str]:
        return [digest_file(tagger.WEIGHTS_FILE)]

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        require_region(scene.mask.sum(), "inside the mask")
        changes = changes_of(scene.task)
        words = {phrase: _PROMPT.format(phrase) for one in changes for phrase in _phrases(one)}
        words[_WHOLE] = scene.task.instruction or scene.task.label or ""
        needs = {f"words {key}": TextNeed("siglip", (text,)) for key, text in words.items() if key}
        return {**needs, **close_ups()} if changes else {}

    def measure(self, case: Case, features: Features) -> Reading:
        found = difference(case)
        strength = quantile(found.distance, found.region**2, 1 - _CHANGED_SHARE)
        faults = {column.name: (0.0, "") for column in self.columns}
        faults["unchanged"] = unchanged(strength), "the region was left as it was"
        for change in changes_of(case.scene.task):
            faults |= {name: max(one, faults[name]) for name, one in _faults(change, features)}
        return measured("adherence", found.region, faults)


def changes_of(task: Task[Any]) -> tuple[Change, ...]:
    """Return what an edit is to do: by its instruction, by its label, or with neither nothing."""
    if (caption := (task.instruction or "").lower().strip(" .")).startswith(("a ", "an ")):
        return (Change("add", "", caption),)  # As BrushBench describes the picture that is wanted.
    request = read_request(task.instruction) if task.instruction else None
    if request and request.changes:
        return request.changes
    if task.label:
        return (Change("add", "", task.label),)
    if request:
        raise NotMeasurable(f"{request.problem}; reword it, or give what is to be seen as a label")
    return ()


def close_ups() -> dict[str, Need]:
    """Ask for the region and its close crop, before and after."""
    return {
        role: Need("siglip", "region_and_whole", role, views.close_up)
        for role in ("output", "source")
    }


def _faults(change: Change, features: Features) -> Iterator[tuple[str, tuple[float, str]]]:
    (old, _), (region, crop) = (features[role].astype(np.float64) for role in ("source", "output"))
    wanted, gone = _phrases(change)
    asked, going, whole = (features.get(f"words {key}", [0])[0] for key in (wanted, gone, _WHOLE))
    still_there = f"{_quoted(gone)} is still there"
    if wanted:
        # The whole instruction counts too, since its verb and its setting tell much.
        shown = (asked @ region + whole @ crop) / 2
        missing = f"{_quoted(wanted)} was not found in the edited region"
        yield "not_shown", (_PLAINLY_SHOWN - shown, missing)
    if wanted and gone:
        yield "not_replaced", ((going - asked) @ crop + _PLAINLY_SHOWN / 2, still_there)
    elif gone:
        yield "still_there", (going @ (region + (region - old) / 2), still_there)


def _phrases(change: Change) -> tuple[str, str]:
    """Return what is to be seen, and what is to be seen no more."""
    if change.action == "change":
        return f"{change.result} {change.target}".strip() if change.result else "", ""
    return change.result, change.target


def _quoted(phrase: str) -> str:
    short = textwrap.shorten(phrase, _MAX_QUOTE, placeholder="…")
    return f'"{short}"'
