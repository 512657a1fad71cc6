"""What a reader must know before trusting a run's means, as sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from editgauge.core.column import FLAG, NOT_NEEDED
from editgauge.core.wording import list_some
from editgauge.results.data import ROW_KEYS, RunData
from editgauge.results.grader import graded_measures

# Below this many images, a distance between sets is mostly sampling bias.
_SMALL_SET = 500
_REASONS_SHOWN = 3

_STATUS_PHRASES = {
    "missing": "are missing",
    "unreadable": "could not be read",
    "refused": "were refused by the editor",
}

_Finding = tuple[str, str]
"""A system's name, and what is said of it."""


def run_warnings(run: RunData) -> list[str]:
    """Return the run's own warnings, then those on its outputs and scores."""
    outputs = {str(name): int(n) for name, n in run.scores["system"].value_counts().items()}
    findings = [*_unscored(run, outputs), *_flags(run, outputs), *_empty_scores(run, outputs)]
    findings += [*_capped(run, outputs), *_lost_set_slices(run)]
    return [*run.info.warnings, *_merge(findings, len(outputs)), *_small_sets(run)]


def _merge(findings: Iterable[_Finding], systems: int) -> Iterator[str]:
    """Say each thing once, since a problem of a task repeats for every system."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, text in findings:
        names[text].append(name)
    for text, those in names.items():
        yield f"{'Every system' if len(those) == systems > 1 else ', '.join(those)}: {text}"


def _examples(tasks: "pd.Series[str]") -> str:
    ids = sorted(set(tasks))
    return f"{'task' if len(ids) == 1 else 'tasks'} {list_some(ids)}"


def _unscored(run: RunData, outputs: dict[str, int]) -> Iterator[_Finding]:
    failed = run.scores[run.scores["status"] != "ok"]
    for (name, status), rows in failed.groupby(["system", "status"]):
        zeroed = [column.name for column in run.info.columns if rows[column.name].notna().any()]
        effect = f" They count as 0 in {', '.join(zeroed)}." if zeroed else ""
        count = f"{len(rows)} of {outputs[str(name)]} outputs"
        phrase = _STATUS_PHRASES[str(status)]
        why = "" if status == "missing" else " notes.csv says why."
        yield str(name), f"{count} {phrase} ({_examples(rows['task'])}).{effect}{why}"


def _flags(run: RunData, outputs: dict[str, int]) -> Iterator[_Finding]:
    flags = run.notes[run.notes["subject"].astype(str).str.startswith(FLAG)]
    for (name, _, text), rows in flags.drop_duplicates().groupby(["system", "subject", "text"]):
        count = f"{len(rows)} of {outputs[str(name)]} outputs"
        yield str(name), f"{count} {text} ({_examples(rows['task'])})."


def _capped(run: RunData, outputs: dict[str, int]) -> Iterator[_Finding]:
    rows = run.scores[run.scores["system"].isin([s.name for s in run.info.systems if not s.anchor])]
    for column in (column for column in run.info.columns if column.unit == "dB"):
        for name, n in rows["system"][rows[column.name] == column.high].value_counts().items():
            exact = f"{n} of {outputs[str(name)]} outputs match exactly"
            yield str(name), f"{exact}, and count as {column.high:g} dB in {column.name}."


def _empty_scores(run: RunData, outputs: dict[str, int]) -> Iterator[_Finding]:
    keys = list(ROW_KEYS)
    scored = run.scores[run.scores["status"] == "ok"]
    # Columns that are empty for the same reasons share a sentence.
    columns: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    measures = graded_measures(run.info.protocol)  # Their dimensions speak for them.
    for column in (column for column in run.info.columns if column.name not in measures):
        empty = scored.loc[scored[column.name].isna(), keys]
        if empty.empty:
            continue
        notes = run.notes[run.notes["subject"] == column.name].drop_duplicates(keys)
        explained = empty.merge(notes, on=keys, how="left")
        explained = explained[explained["text"] != NOT_NEEDED]
        for name, texts in explained.groupby("system")["text"]:
            columns[str(name), len(texts), _reasons(texts)].append(column.name)
    for (name, count, reasons), names in columns.items():
        subject = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'}"
        yield name, f"{subject} empty for {count} of {outputs[name]} outputs: {reasons}."


def _reasons(texts: "pd.Series[str]") -> str:
    counts = texts.fillna("no reason was recorded").value_counts()
    ranked = sorted(((str(text).rstrip("."), n) for text, n in counts.items()), key=_by_count)
    if len(ranked) == 1:
        return ranked[0][0]
    parts = [f"{text} ({n})" for text, n in ranked[:_REASONS_SHOWN]]
    if rest := sum(n for _, n in ranked[_REASONS_SHOWN:]):
        parts.append(f"other reasons, listed in notes.csv ({rest})")
    return "; ".join(parts)


def _by_count(reason: tuple[str, int]) -> tuple[int, str]:
    return -reason[1], reason[0]


def _small_sets(run: RunData) -> Iterator[str]:
    whole = run.set_scores[run.set_scores["axis"] == ""]
    for column in run.info.set_columns:
        n = whole.loc[whole["metric"] == column.name, "n"].min()
        if column.kind == "frechet" and n < 2:
            yield f"{column.name} is empty where a system has outputs for only one source."
        elif column.kind == "frechet" and n < _SMALL_SET:
            yield (
                f"{column.name} rests on as few as {n} images. Under about {_SMALL_SET} it is "
                "strongly biased upwards: compare it only with its floor, and at the same n."
            )


def _lost_set_slices(run: RunData) -> Iterator[_Finding]:
    """Name the systems that were kept from an earlier run, whose slices have changed since."""
    for name, rows in run.set_scores.groupby("system"):
        have = set(zip(rows["axis"], rows["slice"], strict=True))
        if axes := [a for a in run.info.by if any((a, t) not in have for t in set(run.slices[a]))]:
            advice = "Score it again to get them; cached work is reused."
            yield str(name), f"lacks set scores for new slices of {', '.join(axes)}. {advice}"


def why_nothing_was_scored(run: RunData) -> str | None:
    """Give the commonest cause, if no system's output has the primary score."""
    primary, systems = run.info.primary, [s.name for s in run.info.systems if not s.anchor]
    rows = run.scores[run.scores["system"].isin(systems)]
    if ((rows["status"] == "ok") & rows[primary].notna()).any():
        return None
    notes = run.notes[run.notes["system"].isin(systems)]
    causes = notes["text"][notes["subject"].isin(["status", primary])].mode()
    cause = f" The commonest cause: {causes.iloc[0].rstrip('.')}." if len(causes) else ""
    return f"{run.path}: no output could be given a {primary} score.{cause} See notes.csv there."
