"""From findings to verdicts, counts, and the table that is printed."""

from collections import Counter
from collections.abc import Sequence

from editgauge.audit.checks import CHECKS, Findings
from editgauge.audit.file_checks import MISMATCHED, UNREADABLE
from editgauge.audit.overlap import DUPLICATE, IN_TRAINING
from editgauge.audit.records import Audit, CheckCount, TaskAudit, Verdict
from editgauge.audit.watermarks import WATERMARK
from editgauge.report.layout import EMPTY, Cell, Field, Report, Table, plain

CODES = (UNREADABLE, MISMATCHED, *CHECKS, DUPLICATE, IN_TRAINING, WATERMARK)


def decide(task: str, findings: Findings, override: Verdict | None, *, readable: bool) -> TaskAudit:
    """Give a task its verdict. No override can accept one that `score` would refuse."""
    automatic: Verdict = "rejected" if findings.failed else "accepted"
    return TaskAudit(
        task=task,
        verdict=override if override and readable else automatic,
        automatic=automatic,
        override=override,
        reasons={code: findings.failed[code] for code in CODES if code in findings.failed},
        not_checked={c: findings.not_checked[c] for c in CODES if c in findings.not_checked},
    )


def count_checks(tasks: Sequence[TaskAudit]) -> dict[str, CheckCount]:
    """Count each check's results, before any override."""
    failed = Counter(code for task in tasks for code in task.reasons)
    skipped = Counter(code for task in tasks for code in task.not_checked)
    return {
        code: CheckCount(
            passed=len(tasks) - failed[code] - skipped[code],
            failed=failed[code],
            not_checked=skipped[code],
        )
        for code in CODES
    }


def audit_report(audit: Audit) -> Report:
    """Lay out the yield and each check's pass rate."""
    made = {code: count for code, count in audit.checks.items() if count.pass_rate is not None}
    names = (Cell(code, remark="model-labelled" if code == WATERMARK else "") for code in made)
    counts = made.values()
    unmade: dict[str, list[str]] = {}
    for code in audit.checks:
        if code not in made:
            [(cause, _)] = Counter(task.not_checked[code] for task in audit.tasks).most_common(1)
            unmade.setdefault(cause, []).append(code)
    table = Table(
        "Checks",
        (Field(Cell("fault"), tuple(names), numeric=False),),
        (
            Field(Cell("pass rate"), tuple(Cell(_percent(c.pass_rate)) for c in counts)),
            Field(Cell("passed"), tuple(Cell(str(c.passed)) for c in counts)),
            Field(
                Cell("failed"), tuple(Cell(str(c.failed), alarming=c.failed > 0) for c in counts)
            ),
            Field(Cell("not checked"), tuple(Cell(str(c.not_checked)) for c in counts)),
        ),
        tuple(f"Not checked ({plain(why)}): {', '.join(codes)}." for why, codes in unmade.items()),
    )
    total, overridden = len(audit.tasks), sum(t.verdict != t.automatic for t in audit.tasks)
    return Report(
        f"Audit of {plain(audit.suite)}",
        (table,),
        audit.warnings,
        f"Accepted {audit.accepted} of {total} tasks: a yield of {audit.accepted / total:.0%}.",
        (f"Verdicts changed by an override: {overridden}.",) if overridden else (),
    )


def _percent(share: float | None) -> str:
    return EMPTY if share is None else f"{share:.1%}"
