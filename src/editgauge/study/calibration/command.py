"""Fitting a run's protocol to people's votes."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from editgauge.core.atomic import write_atomically
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.core.folders import out_problems
from editgauge.core.paths import PathLike
from editgauge.core.version import __version__
from editgauge.results.files import as_run
from editgauge.results.model import Run, RunInfo
from editgauge.results.upgrading import is_outdated, release_of, rescoring_command
from editgauge.results.verdict import Verdict
from editgauge.study.analysis.command import load_votes
from editgauge.study.analysis.rated_scores import rated_scores
from editgauge.study.analysis.screening import counted
from editgauge.study.calibration import evidence, fitting, flips, validation
from editgauge.study.calibration.records import Calibration
from editgauge.study.review.studies import review_as_ratings

LEAST_ANSWERS, LEAST_PHOTOS = 50, evidence.FOLDS

_LEAST_OF_EACH = 10  # Passes and fails, to move the threshold.
_DEFAULT_OUT = "calibrated.toml"
_FITTED = ("quality", "threshold", "quality_weights", "scales", "grader")


def calibrate(
    run: Run | PathLike,
    votes: PathLike | None = None,
    *,
    out: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> Calibration:
    """Fit the grader, the dimensions' exponents and the threshold, and write them as a protocol.

    A judge's column and those of own metrics take part. No model runs. The fit is kept only if it
    agrees better than the default with the votes on photos that it did not see.

    Args:
        run: A run of the rated outputs, under a protocol that has `quality`.
        votes: A study's folder, or a table of votes, grades or passes as for `analyze_study`.
            By default, the labels of the run's review.
        out: The protocol file to write. By default a fit that is kept replaces `calibrated.toml` in
            the run's folder.
        columns: As for `analyze_study`.
        overwrite: Replace that file.

    Returns:
        The agreement before and after, the verdicts that flip, the grader and the exponents.

    Raises:
        InputError: The run scored other pictures than were rated, or the votes have problems.

    Example:
        >>> editgauge.calibrate("runs/today", "votes.csv", out="ours.toml").outcome
        'calibrated'
    """
    run = as_run(run)
    path = Path(run.path or "", _DEFAULT_OUT) if out is None else Path(out)
    inputs = [] if votes is None else [Path(votes)]
    if problems := list(out_problems(path, inputs, overwrite=overwrite or out is None)):
        raise InputError(*problems)
    if (verdict := Verdict.of_run(run.info)) is None:
        raise InputError(
            f"{run.path or 'The run'}: its protocol has no quality to fit. Score the outputs under "
            "material, tryon or edit."
        )
    if is_outdated(run.info):
        command = rescoring_command(run.info, run.path, run.info.protocol["name"].partition("+")[0])
        raise InputError(
            f"{run.path or 'The run'}: was scored by {release_of(run.info)}, so a fit to it could "
            f"not be used. First run `{command}`."
        )
    if votes is None:
        answers, rated = review_as_ratings(run)
        pass_fail, warnings, digest = True, [], digest_data(answers.to_csv())
        if answers.empty:
            raise InputError(
                f"{run.path or 'The run'}: has no labels. Run `editgauge review` on it first, or "
                "give a study or a table of votes."
            )
    else:
        people, _ = load_votes(Path(votes), columns)
        if counted(people).empty:
            raise InputError(f"{votes}: no person's answer counts yet, so there is nothing to fit.")
        answers, rated, unchecked = rated_scores(people, run)
        pass_fail, warnings = people.design == "pass-fail", [*people.warnings, *unchecked]
        digest = digest_data(counted(people).to_csv())
    outputs = evidence.scored_outputs(rated, verdict, set(answers["task"]))
    answers, unplaced = evidence.placed(answers, outputs)
    found = _fit(outputs, answers, verdict, pass_fail=pass_fail)
    warnings += [*outputs.warnings, *unplaced]

    data = base = run.info.protocol
    if found.outcome == "calibrated":
        fitted = _fitted_protocol(base, found, outputs, path.stem)
        found, harms = flips.checked(found, run, fitted, rated, answers if pass_fail else None)
        data, warnings = fitted if found.outcome == "calibrated" else base, [*harms, *warnings]
    if found.outcome == "unsafe":
        weights = {name: verdict.weights.get(name, 1.0) for name in verdict.dimensions}
        kept = {"weights": weights, "grader": verdict.grader, "threshold": verdict.threshold}
        found = found.model_copy(update=kept)
    found = found.model_copy(update={"warnings": tuple(warnings)})
    if out is None and found.outcome != "calibrated":
        return found
    source = "review" if votes is None else Path(votes).resolve().name
    origin = _origin(run.info, found) | {"votes": source, "votes_digest": digest}
    write_atomically(path, tomli_w.dumps(data | {"calibration": origin}))
    return found.model_copy(update={"out": str(path)})


def _fitted_protocol(
    base: dict[str, Any], found: Calibration, outputs: evidence.Outputs, name: str
) -> dict[str, Any]:
    data = base | {
        "name": f"{base['name'].partition('+')[0]}+{name}",
        "threshold": found.threshold,
        "quality": list(found.weights),
        "quality_weights": found.weights,
        "scales": {column: scale.model_dump() for column, scale in outputs.scales.items()},
    }
    if found.grader:
        data["grader"] = {column: grade.model_dump() for column, grade in found.grader.items()}
    return data


def _origin(info: RunInfo, found: Calibration) -> dict[str, Any]:
    base = info.protocol
    origin = {
        "outcome": found.outcome,
        "protocol": f"{base['name']} v{base['version']}",
        "protocol_digest": info.protocol_digest,
        "suite": info.suite.name,
        "suite_digest": info.suite.digest,
        "answers": found.answers,
        "photos": found.photos,
        "date": datetime.now(UTC).date().isoformat(),
        "editgauge": __version__,
    }
    if order := found.order:
        origin |= {
            "agreement_before": round(order.before, 3),
            "agreement_after": round(order.after, 3),
        }
    # A review's estimates need a score that its labels had no part in: that before any fit.
    if before := base.get("calibration", {}).get("before"):
        origin["before"] = before
    elif found.outcome == "calibrated":
        origin["before"] = {key: base[key] for key in _FITTED if key in base}
    return origin


def _fit(
    outputs: evidence.Outputs, answers: pd.DataFrame, verdict: Verdict, *, pass_fail: bool
) -> Calibration:
    names = [str(name) for name in outputs.losses]
    weights = [verdict.weights.get(name, float(name in verdict.dimensions)) for name in names]
    model = default = fitting.Model(outputs.grader, np.array(weights), verdict.threshold)
    preferences = evidence.preferences(answers, outputs)
    photos = len(set(outputs.photo[answers["first"]]))
    votes, side = (answers, "first") if pass_fail else (preferences, "better")
    moves_threshold = pass_fail and answers["value"].value_counts().min() >= _LEAST_OF_EACH

    def fit(part: pd.DataFrame) -> fitting.Model:
        found = fitting.fit_model(outputs, part, default)
        return fitting.with_threshold(outputs, part, found) if moves_threshold else found

    order = verdicts = None
    if min(len(answers), len(preferences)) >= LEAST_ANSWERS and photos >= LEAST_PHOTOS:
        folds = outputs.photo[votes[side]] % evidence.FOLDS
        by_fold = [fit(votes[folds != fold]) for fold in range(evidence.FOLDS)]
        order = validation.check_order(outputs, preferences, default, by_fold)
        if moves_threshold:
            verdicts = validation.check_threshold(outputs, answers, default, by_fold)
    if gained := any(check and check.adopted for check in (order, verdicts)):
        model = fit(votes)
    return Calibration(
        outcome="calibrated" if gained else "no gain" if order else "too few votes",
        answers=len(answers),
        photos=photos,
        order=order,
        verdicts=verdicts,
        weights={
            name: float(f"{weight:.3g}")
            for name, weight in zip(names, model.weights, strict=True)
            if weight
        },
        grader={**verdict.grader, **model.grader},
        threshold=model.threshold,
    )
