"""What a reader wants first, after who wins: how much is usable, and what goes wrong."""

from collections.abc import Iterator

from editgauge.core.wording import list_some, quantity
from editgauge.results.model import RunInfo
from editgauge.results.report.review_tables import review_findings
from editgauge.results.summary.records import Summary, SystemSummary

_NOTABLE_SHARE = 0.05  # Of a system's outputs. Fewer gaps are left to the warnings.


def leader(summary: Summary) -> SystemSummary | None:
    """Return the best system that is no anchor."""
    return next((system for system in summary.systems if system.rank is not None), None)


def usual_pair(info: RunInfo, summary: Summary) -> tuple[str, str] | None:
    """Return a baseline and a candidate: the system that was given first, and its best rival."""
    ranked = [system.name for system in summary.systems if system.rank is not None]
    if len(ranked) < 2:
        return None
    baseline = next(system.name for system in info.systems if system.name in ranked)
    return baseline, next(name for name in ranked if name != baseline)


def plain_findings(summary: Summary) -> Iterator[str]:
    """Yield lines on absent outputs, a review, the leader's usable share and the usual fault."""
    systems = [system for system in summary.systems if not system.anchor]
    gaps = {system.name: _gaps(system, summary.primary) for system in systems}
    absent = {name: sum(causes.values()) for name, causes in gaps.items()}
    if notable := [
        f"{absent[s.name]:,} of the {quantity(_expected(s), 'output')} of {s.name} "
        f"{'is' if absent[s.name] == 1 else 'are'} {' or '.join(gaps[s.name])}"
        for s in sorted(systems, key=lambda system: -absent[system.name])
        if absent[s.name] > _NOTABLE_SHARE * _expected(s)
    ]:
        yield f"{list_some(notable, separator='; ')}."
    yield from review_findings(
        summary.reviewed, summary.primary, before_fit=summary.calibrated_on_suite
    )
    if summary.score_verdict:
        yield f"Without the review: {summary.score_verdict}"
    if (best := leader(summary)) is None:
        return
    usable = best.scores.get("accepted")
    if usable and usable.mean is not None and not best.reviewed:
        known = usable.low is not None and usable.high is not None
        doubt = f", probably between {usable.low:.0%} and {usable.high:.0%}" if known else ""
        close = best.scores.get("needs_review")
        review = f" {close.mean:.0%} need review." if close and close.mean is not None else ""
        which = "scored outputs" if "unscored" in gaps[best.name] else "outputs"
        yield f"{usable.mean:.0%} of the {which} of {best.name} are usable{doubt}.{review}"
    faulty = [best] if best.rejections else systems
    if faults := [(system, fault) for system in faulty for fault in system.rejections]:
        system, fault = max(faults, key=lambda pair: pair[1].count)
        # Where more outputs are absent than have this fault, it is not what goes wrong most.
        if not notable or fault.count >= max(absent.values()):
            yield (
                f"Most often wrong: {fault.dimension.replace('_', ' ')}, in "
                f"{quantity(fault.count, 'output')} of {system.name}. On {fault.task}, "
                f"{fault.reason}."
            )


def _expected(system: SystemSummary) -> int:
    return sum(system.statuses.values())


def _gaps(system: SystemSummary, primary: str) -> dict[str, int]:
    """Count the outputs that have no primary score of their own, by cause."""
    counts: dict[str, int] = {status: n for status, n in system.statuses.items() if status != "ok"}
    scored = round((system.scores[primary].coverage or 0) * _expected(system))
    counts["unscored"] = system.statuses["ok"] - scored
    return {cause: n for cause, n in counts.items() if n}
