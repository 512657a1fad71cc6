"""Scoring a run's outputs again: a part of them, or under other parameters."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from editgauge.backbones.devices import check_device_name
from editgauge.backbones.registry import require_extras
from editgauge.cache.store import Cache
from editgauge.core.progress import progress_bar
from editgauge.engine.loop import Scorer
from editgauge.protocols.columns import add_totals
from editgauge.protocols.files import build_protocol
from editgauge.protocols.model import Protocol
from editgauge.runs.model import ROW_KEYS, Run
from editgauge.scoring.jobs import list_jobs
from editgauge.suites.model import Suite, System


def protocol_of(run: Run) -> Protocol:
    """Return the protocol that a run records."""
    return build_protocol(run.info.protocol, Path(run.path or "") / "run.json")


def rescore(
    suite: Suite,
    systems: Sequence[System],
    protocol: Protocol,
    *,
    anchors: Iterable[str] = (),
    cache: Cache,
    device: str = "auto",
    progress: str | None = None,
) -> pd.DataFrame:
    """Return `status` and the measured columns, indexed by task, system and seed.

    `progress` is the label of a bar, if one is to be shown.
    """
    check_device_name(device)
    require_extras(protocol.weights, f"The {protocol.rules.name} protocol")
    jobs = [job for job in list_jobs(suite, systems, list(anchors)) if not job.describes]
    scorer = Scorer(suite, protocol, cache, device=device, batch_size=8)
    rows = []
    with closing(
        progress_bar(scorer.score(jobs), progress or "", len(jobs), show=bool(progress))
    ) as done:
        for outcome in done:
            job, reading = outcome.job, outcome.reading
            if outcome.status == "ok":
                add_totals(reading, protocol.rules.overall)
            keys = {"task": job.task.id, "system": job.system, "seed": job.seed}
            rows.append(keys | {"status": outcome.status} | reading.scores)
    return pd.DataFrame(rows, columns=None if rows else [*ROW_KEYS, "status"]).set_index(
        [*ROW_KEYS]
    )
