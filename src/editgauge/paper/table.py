"""Laying out a paper's table."""

from collections.abc import Iterator, Mapping

from editgauge.documents.layout import Cell, Field, Table, name_field, number, plain
from editgauge.runs.model import Run
from editgauge.runs.summary.means import summarize
from editgauge.runs.summary.records import SystemSummary
from editgauge.suites.model import Pairs

# A heading, and its column, factor, decimals and way of finding the best.
_SCORES = {
    "SSIM ↑": ("ssim", 1, 3, max),
    "LPIPS ↓": ("lpips_alex", 1, 3, min),
    "FID ↓": ("fid", 1, 2, min),
    "KID ↓": ("kid", 1000, 2, min),
}
_SHOWN = {"paired": list(_SCORES), "unpaired": ["FID ↓", "KID ↓"]}
_RESIZERS = {
    "torch-fidelity": "its own bilinear resizing",
    "clean": "clean-fid's antialiased bicubic resizing, rounded to 8 bits",
}


def paper_table(runs: Mapping[Pairs, Run]) -> Table:
    """Give a row per system, with the best of each column in bold."""
    systems = {pairs: {s.name: s for s in summarize(run).systems} for pairs, run in runs.items()}
    names = list(dict.fromkeys(s.name for run in runs.values() for s in run.info.systems))
    fields = []
    for pairs, known in systems.items():
        for heading in _SHOWN[pairs]:
            column, factor, digits, best = _SCORES[heading]
            values = [_value(known[name], column) if name in known else None for name in names]
            found = [value for value in values if value is not None]
            cells = (
                Cell(number(v and v * factor, digits), strong=len(found) > 1 and v == best(found))
                for v in values
            )
            fields.append(Field(Cell(heading, remark=pairs), tuple(cells)))
    info = next(iter(runs.values())).info
    fid, sizes = (
        info.protocol["metrics"]["frechet_at_size"],
        (f"{run.info.suite.tasks:,} {pairs} tasks" for pairs, run in runs.items()),
    )
    notes = (
        f"All pictures are resized once to {fid['width']}×{fid['height']} (antialiased bicubic).",
        "SSIM has an 11×11 Gaussian window, and LPIPS is v0.1 on AlexNet.",
        "FID and KID (×1000) set the outputs against the photos of the same people, on "
        f"torch-fidelity's Inception with {_RESIZERS[fid['resizer']]}.",
        f"Protocol tryon-paper v{info.protocol['version']} of editgauge.",
        *_gaps(systems),
    )
    title = plain(f"{info.suite.name}: {' and '.join(sizes)}")
    return Table(title, (name_field("system", names),), tuple(fields), notes)


def _value(system: SystemSummary, column: str) -> float | None:
    if column in system.scores:
        return system.scores[column].mean
    return next((s.value for s in system.set_scores if (s.metric, s.axis) == (column, None)), None)


def _gaps(systems: Mapping[Pairs, Mapping[str, SystemSummary]]) -> Iterator[str]:
    for pairs, known in systems.items():
        for name, system in known.items():
            if lacking := sum(n for status, n in system.statuses.items() if status != "ok"):
                yield plain(
                    f"{name} lacks {lacking:,} {pairs} outputs, so its figures are not comparable."
                )
