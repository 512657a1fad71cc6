"""Ranking a run's systems under other choices than the protocol's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from editgauge.audit.decisions import TABLE_FILE, standing_verdicts
from editgauge.cache.store import Cache
from editgauge.core.errors import InputError
from editgauge.core.paths import PathLike
from editgauge.core.wording import option
from editgauge.metrics.base import Metric
from editgauge.protocols.columns import GATE
from editgauge.protocols.verdict import QUALITY, alternatives, combine
from editgauge.runs.files import as_run
from editgauge.runs.model import ROW_KEYS, Run
from editgauge.scoring.locate import require_scored_suite, require_scored_systems
from editgauge.scoring.rescoring import protocol_of, rescore
from editgauge.sensitivity.rankings import Sensitivity, compare_rankings
from editgauge.suites.model import sees_reference

_Values = dict[str, "pd.Series[float]"]


def rank_sensitivity(
    run: Run | PathLike,
    *,
    audit: PathLike | None = None,
    bands: Sequence[int] = (3, 15),
    device: str = "auto",
    progress: bool = False,
) -> Sensitivity:
    """Tell how the ranking moves without the gate, the reference, the band or the weak tasks.

    Args:
        run: A run with two or more systems.
        audit: An audit's folder or `audit.csv`, for the ranking on accepted tasks alone.
        bands: Other widths, in pixels, of the band left out around the mask. Each scores
            preservation again, and so needs the images.
        device: As for `score`.
        progress: Show a bar on stderr.

    Returns:
        The ranking under each other choice, beside the run's own.

    Raises:
        InputError: The run has one system, or the audit is of another suite.

    Example:
        >>> editgauge.rank_sensitivity("runs/today")
    """
    run = as_run(run)
    if sum(not system.anchor for system in run.info.systems) < 2:
        raise InputError("A ranking needs two or more systems. Score another into this run.")
    if any(band < 0 for band in bands):
        raise InputError(f"{option('bands', flag='band')}: a width cannot be negative.")
    scores, primary = run.scores, run.info.primary
    accepted = None if audit is None else _accepted(Path(audit), run)
    found: _Values = {}
    skipped = []
    if primary in ("gated", QUALITY.name) and "gated" in scores:
        found["overall, without the gate"] = scores["overall"]
    if primary == QUALITY.name:
        if "fidelity" in scores:
            found["by the words alone, without the reference"] = _quality(run, scores, blind=True)
    elif "family" in scores and scores["family"].notna().any():
        found["family-only correctness"] = _primary_with(run, {"correctness": scores["family"]})
    else:
        skipped.append("Family-only correctness: it needs the material protocol and labels.")
    try:
        found |= _other_bands(run, bands, device, progress)
    except InputError as error:
        skipped.append(f"Other bands: {' '.join(error.faults)}")
    if accepted is None:
        skipped.append(f"Audited tasks alone: give the audit's folder with {option('audit')}.")
    else:
        found["audited tasks alone"] = scores[primary].where(scores["task"].isin(accepted))
    return compare_rankings(run, found, skipped)


def _primary_with(run: Run, columns: Mapping[str, "pd.Series[float]"]) -> "pd.Series[float]":
    """Return the primary score with other values in some columns. Failed outputs stay at 0."""
    scores, primary = run.scores.assign(**columns), run.info.primary
    if primary == QUALITY.name:
        return _quality(run, scores)
    if primary in ("overall", "gated"):
        total = scores[run.info.protocol["overall"]].mean(axis="columns", skipna=False)
        scores[primary] = total * scores[GATE] if primary == "gated" else total
    return scores[primary].where(scores["status"] == "ok", run.scores[primary])


def _quality(run: Run, scores: pd.DataFrame, *, blind: bool = False) -> "pd.Series[float]":
    """Return `quality` from other dimensions, or as if no system had seen the reference."""
    verdict = protocol_of(run).measures.verdict
    assert verdict, "the run has quality"
    saw = {system.name: sees_reference(system.track) and not blind for system in run.info.systems}
    values = []
    for row in scores.to_dict("records"):
        known = {str(name): value for name, value in row.items() if pd.notna(value)}
        counted = verdict.counted_in_run(known, saw[row["system"]])
        whole = known.keys() >= {*counted.values()}
        values.append(combine(verdict.losses(known, counted).values()) if whole else math.nan)
    return pd.Series(values, scores.index).where(scores["status"] == "ok", run.scores[QUALITY.name])


def _other_bands(run: Run, bands: Sequence[int], device: str, progress: bool) -> _Values:
    if not bands:
        return {}
    protocol, primary = protocol_of(run), run.info.primary
    ranking = set(protocol.rules.overall if primary in ("overall", "gated") else [primary])
    ranking |= set(alternatives(protocol.rules.quality) if primary == QUALITY.name else ())
    banded: dict[str, Metric] = {
        name: metric
        for name, metric in protocol.metrics.items()
        if hasattr(metric, "band") and ranking & {column.name for column in metric.columns}
    }
    if not banded:
        raise InputError(f"{primary} does not depend on the band.")
    suite = require_scored_suite(run)
    systems = require_scored_systems(run, suite)
    rows, found = pd.MultiIndex.from_frame(run.scores[list(ROW_KEYS)]), {}
    finder = {key: m for key, m in protocol.metrics.items() if m is protocol.measures.finder}
    for band in dict.fromkeys(bands):
        name = f"a band of {band} pixels"
        varied = replace(
            protocol,
            rules=protocol.rules.model_copy(update={"overall": (), "quality": ()}),
            metrics=finder
            | {key: m.model_copy(update={"band": band}) for key, m in banded.items()},
        )
        label = f"Scoring with {name}" if progress else None
        again = rescore(suite, systems, varied, cache=Cache(), device=device, progress=label)
        changed = [c.name for metric in banded.values() for c in metric.columns]
        table = again.reindex(index=rows, columns=changed).set_axis(run.scores.index)
        found[name] = _primary_with(run, {c: table[c].astype(float) for c in changed})
    return found


def _accepted(path: Path, run: Run) -> set[str]:
    table = path / TABLE_FILE if path.is_dir() else path
    verdicts = standing_verdicts(table, dict.fromkeys(run.slices.index))
    return {task for task, verdict in verdicts.items() if verdict == "accepted"}
