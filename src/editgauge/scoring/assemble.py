"""From the loop's outcomes to a run's tables and provenance."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge.core.run import (
    NOTE_COLUMNS,
    ROW_KEYS,
    SET_SCORE_COLUMNS,
    Column,
    Run,
    RunInfo,
    SuiteInfo,
    SystemInfo,
)
from editgauge.core.types import Floats
from editgauge.metrics.distribution import SetMetric
from editgauge.scoring.columns import GATE, add_totals, list_columns, primary_column
from editgauge.scoring.jobs import digest_suite
from editgauge.scoring.loop import Outcome
from editgauge.scoring.plan import Plan

_PACKAGES = ("editgauge", "numba", "numpy", "opencv-python-headless", "pillow", "scipy")
_MODEL_PACKAGES = ("torch", "transformers")


class RunBuilder:
    """Collects outcomes as rows, so that no image or feature outlives its chunk."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._columns = list_columns(plan.protocol, plan.suite)
        self._rows: list[dict[str, object]] = []
        self._notes: list[tuple[object, ...]] = []
        self._vectors: dict[str, dict[tuple[str, int], dict[str, Floats]]] = defaultdict(dict)

    def add(self, outcome: Outcome) -> None:
        """Take in one output's result."""
        job, reading = outcome.job, outcome.reading
        if outcome.status == "ok":
            add_totals(reading, self._plan.protocol.rules.overall)
        keys = (job.task.id, job.system, job.seed)
        self._rows.append(
            dict(zip(ROW_KEYS, keys, strict=True)) | {"status": outcome.status} | reading.scores
        )
        subjects = {"status", *(column.name for column in self._columns)}
        self._notes += [
            (*keys, subject, text)
            for subject, text in reading.notes.items()
            if subject in subjects or subject.startswith("flag:")
        ]
        if reading.vectors:
            self._vectors[job.system][job.task.id, job.seed] = {
                name: np.array(vector, np.float32) for name, vector in reading.vectors.items()
            }

    def build(self, path: Path | None, *, device: str, warnings: Sequence[str] = ()) -> Run:
        """Return the finished run."""
        suite = self._plan.suite
        names = [column.name for column in self._columns]
        primary = primary_column(self._plan.protocol, suite)
        scores = pd.DataFrame(self._rows, columns=[*ROW_KEYS, "status", *names])
        scores = scores.astype(dict.fromkeys(names, float))
        _count_failures(scores, self._columns, primary)
        ids = pd.Index([task.id for task in suite.tasks], name="task")
        return Run(
            path=path,
            info=self._describe(primary, set(scores["system"]), device, warnings),
            scores=scores.sort_values(list(ROW_KEYS), ignore_index=True),
            slices=pd.DataFrame([task.tags for task in suite.tasks], ids, list(suite.axes)),
            groups=pd.Series(
                [t.digests[t.frame_column][:16] for t in suite.tasks], ids, name="group"
            ),
            notes=pd.DataFrame(sorted(self._notes), columns=list(NOTE_COLUMNS)),
            set_scores=pd.DataFrame(list(self._set_scores()), columns=list(SET_SCORE_COLUMNS)),
        )

    def _set_scores(self) -> Iterable[tuple[object, ...]]:
        for metric in self._plan.protocol.metrics.values():
            if not isinstance(metric, SetMetric):
                continue
            for system, by_output in self._vectors.items():
                rows = [by_output[key] for key in sorted(by_output)]
                if len(rows) < 2:
                    continue
                outputs, real = (
                    np.stack([row[side] for row in rows]) for side in ("output", "real")
                )
                for name, value in metric.compare_sets(outputs, real).items():
                    yield system, name, "", "", len(rows), value, math.nan

    def _describe(
        self, primary: str, scored: set[str], device: str, warnings: Sequence[str]
    ) -> RunInfo:
        plan = self._plan
        suite, protocol = plan.suite, plan.protocol
        systems = [
            SystemInfo(name=s.name, path=str(s.path), seeds=s.seeds, family=s.family, track=s.track)
            for s in plan.systems
        ]
        systems += [SystemInfo(name=a, anchor=True) for a in protocol.rules.anchors if a in scored]
        packages = _PACKAGES + (_MODEL_PACKAGES if protocol.weights else ())
        return RunInfo(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            suite=SuiteInfo(
                name=suite.name,
                path=str(suite.path),
                digest=digest_suite(suite),
                tasks=len(suite.tasks),
            ),
            protocol=protocol.as_data(),
            protocol_digest=protocol.digest,
            columns=self._columns,
            primary=primary,
            systems=tuple(systems),
            axes=suite.axes,
            by=plan.by,
            balance=plan.balance,
            weights={weights.model: weights.revision for weights in protocol.weights.values()},
            packages={name: version(name) for name in packages},
            device=device,
            warnings=(*plan.warnings, *warnings),
        )


def _count_failures(scores: pd.DataFrame, columns: Sequence[Column], primary: str) -> None:
    """Give 0 to outputs that are not there, on the columns that rank systems."""
    failed = scores["status"] != "ok"
    nobody_answered = failed.groupby(scores["task"]).transform("all")
    for column in columns:
        if column.name in ("overall", GATE, "gated", primary) and column.higher_is_better:
            # A task on which no output could have this score counts against no one.
            scorable = scores[column.name].notna().groupby(scores["task"]).transform("any")
            scores.loc[failed & (scorable | nobody_answered), column.name] = 0.0
