"""Runs with simulated labels: made-up ones in memory, and small scored ones."""

import json
from dataclasses import replace

import numpy as np

import editgauge
from editgauge.core.digests import digest_data
from editgauge.results.review.records import Label, Review
from editgauge.results.review.sample import drawn_outputs, reviewable
from tests.fakes import material_suite, read_manifest, write_manifest


def with_labels(run, truth, sample):
    """Give a made-up run pictures, and a review in which `truth[system][task number]` is said."""
    tasks = list(run.slices.index)
    systems = tuple(
        system.model_copy(
            update={
                "outputs": {
                    seed: {task: digest_data(system.name, seed, task)[:16] for task in tasks}
                    for seed in system.seeds
                }
            }
        )
        if not system.anchor
        else system
        for system in run.info.systems
    )
    run = replace(run, info=run.info.model_copy(update={"systems": systems}))
    review = Review(tasks={task: digest_data(task)[:16] for task in tasks}, sample=sample)
    for system in (system for system in reviewable(run) if system.name in truth):
        said = zip(drawn_outputs(run, review, system)["key"], truth[system.name], strict=False)
        labels = {key: Label(usable=bool(v)) for key, v in list(said)[:sample] if not np.isnan(v)}
        review = review.with_labels(labels)
    return replace(run, review=review)


def scored(folder, tasks=24, systems=("a", "b"), out="run"):
    """Return the folder of a run under `pixels`."""
    outputs = material_suite(folder / "suite", tasks, systems)
    return editgauge.score(folder / "suite", outputs, protocol="pixels", out=folder / out).path


def usable(row):
    """The simulated reviewer: three in four of a's outputs, and one in four of any other's."""
    return (int(row["task"]) % 4 > 0) == (row["system"] == "a")


def exported(cli, run, sample, name="sheet.csv"):
    done = cli("review", run, "--sample", sample, "--export", run.parent / name)
    assert done.status == 0, done.err
    return read_manifest(run.parent / name)


def filled(rows, yes="yes", no="no"):
    return [row | {"usable": yes if usable(row) else no} for row in rows]


def submitted(cli, run, rows):
    """Return the command's result, with its JSON as `found` if it succeeded."""
    write_manifest(run.parent / "filled.csv", rows)
    done = cli("review", run, "--labels", run.parent / "filled.csv", "--json")
    done.found = json.loads(done.out) if done.status == 0 else None
    return done
