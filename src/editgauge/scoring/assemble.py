"""From the loop's outcomes to a run's tables and provenance."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.features

from editgauge.backends.backbones.local_models import recorded
from editgauge.core.cache.store import Cache
from editgauge.core.column import FLAG, REASON, REMARK, Column
from editgauge.core.types import Floats
from editgauge.images.files import READER_VERSION
from editgauge.metrics.flags.origin import STRANGER
from editgauge.metrics.protocols.columns import GATE, list_columns, primary_column
from editgauge.metrics.protocols.files import BUILT_IN, load_protocol
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.results.model import (
    NOTE_COLUMNS,
    ROW_KEYS,
    SET_SCORE_COLUMNS,
    Run,
    RunInfo,
    SuiteInfo,
    SystemInfo,
)
from editgauge.results.verdict import ACCEPTED, NEEDS_REVIEW, QUALITY
from editgauge.scoring.jobs import Row, describe_outputs
from editgauge.scoring.mix_ups import Strangers, unequal_codecs
from editgauge.scoring.plan import Plan
from editgauge.scoring.set_scores import SetCollector

_PACKAGES = ("editgauge", "numba", "numpy", "opencv-python-headless", "pillow", "scipy")
_MODEL_PACKAGES = ("torch", "transformers")
_RANKING = ("overall", GATE, "gated", QUALITY.name, ACCEPTED.name)


class RunBuilder:
    """Collects outcomes as rows, so that no image or feature outlives its chunk."""

    def __init__(self, plan: Plan, cache: Cache) -> None:
        self._plan = plan
        self._columns = list_columns(plan.protocol, plan.suite.tasks)
        self._rows: list[dict[str, object]] = []
        self._notes: list[tuple[object, ...]] = []
        self._digests: dict[str, dict[tuple[str, int], str]] = defaultdict(dict)
        self._looks: dict[str, dict[str, Floats]] = defaultdict(dict)
        self._strangers = Strangers(plan.suite, cache)
        self._set_metrics = [m for m in plan.protocol.metrics.values() if isinstance(m, SetMetric)]
        self._sets = [SetCollector(metric, cache) for metric in self._set_metrics]

    def add(self, row: Row) -> None:
        """Take in one of the engine's results."""
        keys, reading = row.key, row.reading
        if not keys.system:
            for name, vector in reading.vectors.items():
                self._looks[name][keys.task] = np.array(vector, np.float32)
            return
        if row.outcome and row.outcome.digest:
            self._digests[keys.system][keys.task, keys.seed] = row.outcome.digest
        self._rows.append(keys._asdict() | {"status": row.status} | reading.scores)
        subjects = {"status", *(column.name for column in self._columns)}
        self._notes += [
            (*keys, subject, text)
            for subject, text in reading.notes.items()
            if subject in subjects or subject.startswith((FLAG, REASON, REMARK))
        ]
        if STRANGER in reading.vectors:
            self._strangers.add(keys, reading.vectors[STRANGER])
        for collector in self._sets:
            collector.add(keys, reading.vectors)

    def build(self, path: Path | None, *, device: str, warnings: Sequence[str] = ()) -> Run:
        """Return the finished run."""
        suite = self._plan.suite
        names = [column.name for column in self._columns]
        primary = primary_column(self._plan.protocol, suite)
        scores = pd.DataFrame(self._rows, columns=[*ROW_KEYS, "status", *names])
        scores = scores.astype(dict.fromkeys(names, float))
        _count_failures(scores, self._columns, primary)
        ids = pd.Index([task.id for task in suite.tasks], name="task")
        slices = pd.DataFrame([task.tags for task in suite.tasks], ids, list(suite.axes))
        groups = {task.id: task.digests[task.frame_column][:16] for task in suite.tasks}
        shown = slices[list(self._plan.by)]
        set_rows = [row for collector in self._sets for row in collector.rows(shown, groups)]
        return Run(
            path=path,
            info=self._describe(primary, set(scores["system"]), device, warnings),
            scores=scores.sort_values(list(ROW_KEYS), ignore_index=True),
            slices=slices,
            groups=pd.Series(list(groups.values()), ids, name="group"),
            notes=pd.DataFrame(
                sorted([*self._notes, *self._strangers.notes()]), columns=list(NOTE_COLUMNS)
            ),
            set_scores=pd.DataFrame(set_rows, columns=list(SET_SCORE_COLUMNS)),
            looks={name: _stacked(self._looks[name], ids) for name in sorted(self._looks)},
        )

    def _describe(
        self, primary: str, scored: set[str], device: str, warnings: Sequence[str]
    ) -> RunInfo:
        plan = self._plan
        suite, protocol = plan.suite, plan.protocol
        systems = [
            SystemInfo(
                name=s.name,
                path=str(s.path),
                seeds=s.seeds,
                family=s.family,
                track=s.track,
                **describe_outputs(self._digests[s.name]),
            )
            for s in plan.systems
        ]
        systems += [SystemInfo(name=a, anchor=True) for a in protocol.rules.anchors if a in scored]
        packages = _PACKAGES + (_MODEL_PACKAGES if protocol.weights else ())
        set_columns = tuple(c for metric in self._set_metrics for c in metric.set_columns)
        decoders = {f"lib{name}": PIL.features.version(name) for name in ("webp", "avif")}
        decoders["libjpeg-turbo"] = PIL.features.version("libjpeg_turbo")
        name = protocol.rules.name
        is_built_in = name in BUILT_IN and (
            load_protocol(name).for_suite(suite).digest == replace(protocol, own={}).digest
        )
        return RunInfo(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            suite=SuiteInfo(
                name=suite.name,
                path=str(suite.path),
                digest=suite.digest,
                tasks=len(suite.tasks),
            ),
            protocol=protocol.as_data(),
            protocol_digest=protocol.digest,
            reader_version=READER_VERSION,
            built_in=name if is_built_in else None,
            of_reference=tuple(
                verdict.of_reference if (verdict := protocol.measures.verdict) else ()
            ),
            own_metrics=protocol.own_digests,
            columns=self._columns,
            set_columns=set_columns,
            primary=primary,
            systems=tuple(systems),
            axes=suite.axes,
            by=plan.by,
            balance=plan.balance,
            weights={recorded(w).model: w.revision for w in protocol.weights.values()},
            packages={name: version(name) for name in packages}
            | {name: found for name, found in decoders.items() if found},
            device=device,
            warnings=(*plan.warnings, *unequal_codecs(suite, plan.systems, set_columns), *warnings),
        )


def _stacked(vectors: Mapping[str, Floats], tasks: Iterable[str]) -> Floats:
    absent = np.full_like(next(iter(vectors.values())), np.nan)
    return np.stack([vectors.get(task, absent) for task in tasks])


def _count_failures(scores: pd.DataFrame, columns: Sequence[Column], primary: str) -> None:
    """Give 0 to outputs that are not there, on the columns that rank systems, and no doubt."""
    failed = scores["status"] != "ok"
    nobody_answered = failed.groupby(scores["task"]).transform("all")
    for column in columns:
        ranks = column.name in (*_RANKING, primary) and column.higher_is_better
        if ranks or column == NEEDS_REVIEW:
            # A task on which no output could have this score counts against no one.
            scorable = scores[column.name].notna().groupby(scores["task"]).transform("any")
            scores.loc[failed & (scorable | nobody_answered), column.name] = 0.0
