"""What a scoring run holds, in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.record import Frozen
from editgauge.core.types import Floats
from editgauge.results.gallery import Gallery
from editgauge.results.metric_check import MetricCheck
from editgauge.results.review.records import Review

RUN_FORMAT = 1
OUTPUT_DIGEST_LENGTH = 16

Status = Literal["ok", "missing", "unreadable", "refused"]
Anchor = Literal["identity", "paste", "exemplar"]
ROW_KEYS = ("task", "system", "seed")
NOTE_COLUMNS = (*ROW_KEYS, "subject", "text")
SET_SCORE_COLUMNS = ("system", "metric", "axis", "slice", "n", "value", "floor")


class SetColumn(Frozen):
    """One score of a whole set of outputs.

    Attributes:
        name: Its `metric` in `set_scores.csv`.
        kind: Which comparison it is. Higher is better for precision and recall, else lower.
        description: What it measures, in a line.
        extractor: The backbone whose features it compares.
        real: The tasks' images that form the real set.
    """

    name: str
    kind: Literal["frechet", "extrapolated", "kid", "precision", "recall"]
    description: str = ""
    extractor: str
    real: Literal["truth", "source"]


class SystemInfo(Frozen):
    """One scored system. An anchor is made by editgauge and has no folder.

    Attributes:
        digest: Covers the content of its outputs, by task and seed.
        outputs: By seed and then task, the start of each file's SHA-256. None for an anchor, and
            in a run that version 0.1 wrote.
    """

    name: str
    anchor: bool = False
    path: str | None = None
    seeds: tuple[int, ...] = (0,)
    family: str | None = None
    track: str | None = None
    digest: str | None = None
    outputs: dict[int, dict[str, str]] | None = None


class SuiteInfo(Frozen):
    """Which suite was scored. The digest covers ids, text and file contents, not paths or tags."""

    name: str
    path: str
    digest: str
    tasks: int


class RunInfo(Frozen):
    """The content of `run.json`.

    Attributes:
        protocol: The resolved protocol; it has `name` and `version`.
        protocol_digest: Equal for two runs only if their numbers may be compared.
        reader_version: How its files were read. None in a run of version 0.1, whose digest does
            not cover that.
        built_in: The name of its protocol, if that is a built-in one with nothing changed or added.
        of_reference: The columns that judge an output by the task's reference.
        own_metrics: The columns of metrics that were passed in, each with a digest of its code.
        primary: The column that ranks the systems.
        axes: Every slice axis, declared or derived.
        discovered_axes: Those that `discover` added. They outlive scoring into the same folder.
        by: The axes that reports show, in order.
        balance: The axis whose slices weigh equally in the slice-weighted mean.
        weights: The revision of each model's weights.
        warnings: What was noticed about the suite and the folders as a whole.
    """

    format_version: int = RUN_FORMAT
    created: str
    suite: SuiteInfo
    protocol: dict[str, Any]
    protocol_digest: str
    reader_version: int | None = None
    built_in: str | None = None
    of_reference: tuple[str, ...] = (
        "fidelity",
        "garment_print",
        "garment_colour",
        "garment_length",
    )
    own_metrics: dict[str, str] = Field(default_factory=dict)
    columns: tuple[Column, ...]
    set_columns: tuple[SetColumn, ...] = ()
    primary: str
    systems: tuple[SystemInfo, ...]
    axes: tuple[str, ...] = ()
    discovered_axes: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    balance: str | None = None
    weights: dict[str, str] = Field(default_factory=dict)
    packages: dict[str, str] = Field(default_factory=dict)
    device: str = "cpu"
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class RunData:
    """The content of a scored run.

    Attributes:
        path: The run's folder; None for a run that was not written.
        info: Its protocol and provenance.
        scores: A row per task, system and seed: `task, system, seed, status`, then a column per
            metric. A score that could not be computed is NaN and has a note.
        slices: Indexed by task, a text column per axis. A task without a tag has "".
        groups: Indexed by task; equal for tasks that share a source, which are not independent.
        notes: `task, system, seed, subject, text`. The subject is a column's name (why it is
            empty), `status` (why the output was not scored), or `flag:<kind>` (an odd output).
        set_scores: `system, metric, axis, slice, n, value, floor`: comparisons of whole sets
            of images. Axis and slice are "" for the whole suite; n counts different sources;
            `floor` is what n other real images would score. Both are NaN where n is too small.
        looks: What the inputs look like, by `<image>:<what>`: a row per task in the order of
            `slices`, NaN where the task lacks that image.
        gallery: Small pictures of the worst cases, for the HTML report.
        metric_check: How its scores agreed with the people of a study, if one was analysed.
        review: A reviewer's sample and labels, if there are any.
    """

    path: Path | None
    info: RunInfo
    scores: pd.DataFrame
    slices: pd.DataFrame
    groups: "pd.Series[str]"
    notes: pd.DataFrame
    set_scores: pd.DataFrame
    looks: Mapping[str, Floats] = field(default_factory=dict)
    gallery: Gallery = field(default_factory=Gallery)
    metric_check: MetricCheck | None = None
    review: Review | None = None

    def with_discovered_axis(self, axis: str, tags: "pd.Series[str]") -> Self:
        """Return this run with one more axis, shown in reports. `tags` is indexed by task."""
        lists = {name: getattr(self.info, name) for name in ("axes", "discovered_axes", "by")}
        update = {name: tuple(dict.fromkeys([*axes, axis])) for name, axes in lists.items()}
        slices = self.slices.assign(**{axis: tags})
        return replace(self, info=self.info.model_copy(update=update), slices=slices)
