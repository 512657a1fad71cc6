"""Try-on runs with made-up amounts, under a grader that does not depend on the shipped numbers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge.images.files import READER_VERSION
from editgauge.metrics.protocols.columns import list_columns
from editgauge.metrics.protocols.files import build_protocol, load_protocol
from editgauge.results.verdict import coded_reasons
from editgauge.suites.model import sees_reference
from tests.synthetic_runs import make_run

SYSTEMS, TASKS = "abcdef", 24


def graded_run(seed=0, *, by_label=False, tracks=None):
    """Outputs differ in colour and background, and `by_label` also in a counted `label_match`."""
    data = load_protocol("tryon").as_data() | {"threshold": 0.5, "doubt": 1}
    for grade in data["grader"].values():
        terms = {name: {"usual": 0, "weight": 1} for name in grade["measures"]}
        grade |= {"bias": 4, "measures": terms}
    if by_label:
        data["quality"] = [name.rpartition(" or ")[2] for name in data["quality"]]
    protocol, rng = build_protocol(data, Path("plain.toml")), np.random.default_rng(seed)
    columns = list_columns(protocol, [])
    amounts = {
        system: {column.name: np.zeros(TASKS) for column in columns}
        | {name: rng.uniform(0, 5, TASKS) for name in ("colour_distance", "backdrop_changed")}
        | {"label_match": rng.uniform(0.2, 1, TASKS)}
        for system in SYSTEMS
    }
    run = make_run(amounts, columns=columns, reader_version=READER_VERSION)
    systems = [s.model_copy(update={"track": (tracks or {}).get(s.name)}) for s in run.info.systems]
    info = run.info.model_copy(update={"systems": tuple(systems)})
    return regraded(replace(run, info=info), protocol)


def regraded(run, protocol):
    """Return the run as scoring the same amounts under that protocol would give it."""
    verdict, rows = protocol.measures.verdict, run.scores.to_dict("records")
    saw = {system.name: sees_reference(system.track) for system in run.info.systems}
    for row in rows:
        verdict.add_to(row, {}, saw[row["system"]])
    update = {"protocol": protocol.as_data(), "protocol_digest": protocol.digest}
    info = run.info.model_copy(update=update | {"of_reference": tuple(verdict.of_reference)})
    return replace(run, info=info, scores=pd.DataFrame(rows))


def reasons(notes):
    return [text for _, text in coded_reasons(notes)]
