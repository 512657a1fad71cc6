"""A calibration, for people."""

from editgauge.core.wording import quantity
from editgauge.results.documents.layout import (
    Cell,
    Field,
    Report,
    Table,
    interval_cell,
    name_field,
    number,
    number_field,
)
from editgauge.results.grader import Grader
from editgauge.study.calibration.command import LEAST_ANSWERS, LEAST_PHOTOS
from editgauge.study.calibration.records import Calibration


def calibration_report(found: Calibration) -> Report:
    """Return the outcome, the agreement before and after, and any new weights."""
    votes = f"{quantity(found.answers, 'answer')} on {quantity(found.photos, 'photo')}"
    verdict = {
        "calibrated": f"Calibrated on {votes}: it agrees better with people on other photos.",
        "no gain": f"No gain from {votes} that chance could not explain, so the default is kept.",
        "unsafe": (
            f"The fit to {votes} would reject outputs that are known to be good, so the default is "
            "kept. Label more outputs, both good ones and ones with plain faults."
        ),
        "too few votes": (
            f"Too few votes: {votes}, so the default is kept. It takes at least {LEAST_ANSWERS} "
            f"answers that prefer one output to another, on {LEAST_PHOTOS} photos. Ties and equal "
            "grades do not count."
        ),
    }[found.outcome]
    both = {"quality, by preferences": found.order, "accepted, by passes": found.verdicts}
    tables = []
    if checks := {name: check for name, check in both.items() if check}:
        each = checks.values()
        gains = (interval_cell(c.after - c.before, c.gain_low, c.gain_high, 3) for c in each)
        fields = (
            number_field("before", (number(c.before, 3) for c in each)),
            number_field("after", (number(c.after, 3) for c in each)),
            Field(Cell("gain"), tuple(gains)),
            number_field("raters", (number(c.raters, 3) for c in each)),
            name_field("clear gain", ("yes" if c.adopted else "no" for c in each)),
        )
        title = "Agreement with people, cross-validated by photo"
        note = "raters: how often a rater agrees with the others who saw the same outputs."
        tables.append(Table(title, (name_field("score", checks),), fields, (note,)))
    if found.outcome == "calibrated":
        weights = number_field("weight", (f"{weight:g}" for weight in found.weights.values()))
        note = f"An edit is accepted from a quality of {found.threshold:g}."
        tables.append(
            Table("Weights", (name_field("dimension", found.weights),), (weights,), (note,))
        )
        tables += [_grader_table(found.grader)] if found.grader else []
    return Report("Calibration", tuple(tables), found.warnings, verdict, _flips(found))


def _flips(found: Calibration) -> tuple[str, ...]:
    if (flips := found.flips) is None:
        return ("No verdict flips.",)
    would = "" if found.outcome == "calibrated" else "would "
    changed = (
        f"{flips.now_accepted + flips.now_rejected:,} of {flips.outputs:,} verdicts {would}flip: "
        f"{flips.now_accepted:,} to accepted, and {flips.now_rejected:,} to rejected."
    )
    passed = (
        f"The fit rejects {flips.passed_rejected_after:,} of the {flips.passed:,} outputs "
        f"that people passed, against {flips.passed_rejected_before:,} before."
    )
    return (changed, passed) if flips.passed else (changed,)


def _grader_table(grader: Grader) -> Table:
    rows = [(name, measure) for name, grade in grader.items() for measure in grade.measures]
    stub = (
        name_field("dimension", (d for d, _ in rows)),
        name_field("measure", (m for _, m in rows)),
    )
    fields = (
        number_field("bias", (f"{grader[d].bias:.2f}" for d, _ in rows)),
        number_field("weight", (f"{grader[d].measures[m].weight:.3g}" for d, m in rows)),
    )
    note = "A dimension's log-odds are its bias, less a weight for each unit over the usual amount."
    return Table("Grader", stub, fields, (note,))
