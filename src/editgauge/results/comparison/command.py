"""Deciding whether a candidate may replace a baseline."""

from collections.abc import Sequence

from editgauge.core.paths import PathLike
from editgauge.core.text import listed
from editgauge.results.comparison.verdicts import DEFAULT_MARGIN, Comparison, compare_systems
from editgauge.results.files import as_run
from editgauge.results.model import Run


def compare(
    run: Run | PathLike,
    baseline: str,
    candidate: str,
    *,
    metrics: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    margin: float = DEFAULT_MARGIN,
    tolerance: float | None = None,
    strict: bool = False,
    baseline_run: Run | PathLike | None = None,
) -> Comparison:
    """Compare two systems task by task, for each metric and slice.

    The outcome is a regression if the total or any slice is worse: significantly behind, with the
    family-wise error held to 5%, and by more than the margin. Otherwise it is a pass if each
    total's 95% interval rules out a loss past the tolerance and no slice loses more than the run's
    noise explains, and else inconclusive. If both systems are reviewed and no metric is named, the
    total is their difference in usable outputs by the reviewer's standard, and a slice that the
    reviewer finds worse counts too.

    Args:
        run: The run that holds the candidate, or its folder.
        baseline: The name of the system to match. It may be an anchor.
        candidate: The name of the system to judge.
        metrics: The columns to compare; by default, the protocol's primary one.
        by: The axes to slice by; by default, all.
        margin: The loss that is tolerated, in each metric's own units.
        tolerance: The loss that a pass must rule out. By default it is the margin if you chose
            that or `strict`, and else at least a third of the baseline's standard deviation.
        strict: Pass only if every slice's interval rules out such a loss too.
        baseline_run: The run that holds the baseline, if that is not `run`.

    Returns:
        The `outcome`, its `verdict` in a sentence, and `rows` for each metric and slice.

    Raises:
        InputError: A run cannot be read, a name is unknown, or the two runs differ in their suite
            or protocol. For a run of an earlier release, it gives the command that updates it.

    Example:
        >>> editgauge.compare("runs/today", "v1", "v2").outcome
    """
    run, kept = as_run(run), None if baseline_run is None else as_run(baseline_run)
    return compare_systems(
        run,
        baseline,
        candidate,
        metrics=listed(metrics),
        by=listed(by),
        margin=margin,
        tolerance=tolerance,
        strict=strict,
        baseline_run=kept,
    )
