"""A finished pass-fail study as a review, and a review as votes."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from editgauge.core.errors import InputError
from editgauge.core.wording import quantity
from editgauge.results.model import Run
from editgauge.results.review.records import Label, Review
from editgauge.results.review.sample import output_key, reviewable
from editgauge.study.analysis.rated_scores import rated_scores
from editgauge.study.folder import Study
from editgauge.study.votes import RATING_COLUMNS


def with_study(run: Run, review: Review, study: Study) -> Review:
    """Return the review with a study's tasks as its sample, and the raters' verdicts as labels.

    Raises:
        InputError: The study is not pass-fail, not finished, or not a sample of this run.
    """
    if study.protocol.design != "pass-fail":
        raise InputError(f"{study.path}: is {study.protocol.design}. A review needs pass-fail.")
    if study.materials.tasks.keys() != review.tasks.keys():
        raise InputError(
            f"{study.path}: was made from other tasks than the run, so it is no random sample of "
            "them. Run `editgauge review` to draw one."
        )
    answers, rated, _ = rated_scores(study.votes(), run)
    shares = answers.groupby(["task", "system"])["value"].mean().to_dict()
    items = [(item.task, item.systems[0]) for item in study.items() if item.kind == "item"]
    if left := sum(item not in shares for item in items):
        raise InputError(
            f"{study.path}: is not finished: no answer counts yet for {quantity(left, 'output')}. "
            "Let the raters finish, or replace those who will not."
        )
    # An even split is no pass.
    needed = 1.0 if study.protocol.disagreement == "unanimous" else 0.5 + 1e-9
    seeds, labels = rated.scores.groupby("system")["seed"].min(), {}
    time = pd.Timestamp(study.history()["time"].max()).to_pydatetime()
    for system in reviewable(run):
        for task in (task for task, name in items if name == system.name):
            if key := output_key(review, system, task, int(seeds[system.name])):
                labels[key] = Label(usable=shares[task, system.name] >= needed, time=time)
    if not labels:
        raise InputError(f"{study.path}: rates none of the run's systems. Give the rated run.")
    # Some systems may have had one task more than the others, which then comes last.
    systems = Counter(task for task, _ in items)
    drawn = sorted((task for task in review.tasks if task in systems), key=lambda t: -systems[t])
    return review.following(drawn, first_seed=True).with_labels(labels)


def review_as_ratings(run: Run) -> tuple[pd.DataFrame, Run]:
    """Return a review's labels as a table of ratings, and the run with only the rated outputs."""
    review, rows = run.review or Review(tasks={}), []
    for system in reviewable(run):
        for task in review.tasks:
            for seed in system.seeds:
                label = review.labels.get(output_key(review, system, task, seed) or "")
                if label and label.usable is not None:
                    rows.append(("reviewer", task, system.name, float(label.usable), seed))
                    break
    table = pd.DataFrame(rows, columns=[*RATING_COLUMNS, "seed"]).astype({"seed": int})
    scores = run.scores.merge(table[["task", "system", "seed"]]) if rows else run.scores
    return table.drop(columns="seed"), replace(run, scores=scores)
