"""Votes or ratings from a plain table, as a person, a spreadsheet or another tool wrote it."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from editgauge.core.errors import InputError, suggest
from editgauge.core.text import fold
from editgauge.core.wording import list_some, option
from editgauge.study.analysis.non_answers import is_rejected, stray_grades
from editgauge.study.analysis.picture_columns import split_picture_columns
from editgauge.study.design.protocol import Design
from editgauge.study.votes import PAIR_COLUMNS, RATING_COLUMNS, RECORD_COLUMNS, Votes
from editgauge.suites.tables.numbers import BLANKS, doubts, read_number
from editgauge.suites.tables.reading import Row, Table, column_key, read_table

# Each of our columns, and the other headers that are understood for it, best first.
ALIASES = {
    "rater": (
        "rater_id",
        "annotator",
        "observer",
        "participant",
        "worker",
        "worker_id",
        "judge",
        "workerid",
        "participant_id",
        "user_id",
    ),
    "task": ("task_id", "item", "item_id", "scene", "image", "sample", "uid", "id"),
    "a": ("system_a", "model_a", "condition_a", "method_a", "left", "left_model", "model_left"),
    "b": ("system_b", "model_b", "condition_b", "method_b", "right", "right_model", "model_right"),
    "winner": ("choice", "vote", "preferred", "preference", "vote_type"),
    "a_won": ("a_wins", "a_selected", "is_a_selected"),
    "system": ("model", "method", "condition"),
    "value": ("rating", "grade", "score", "verdict", "passed", "pass"),
}
_KINDS = ("item", "check", "repeat")
_TIES = (
    "tie",
    "draw",
    "equal",
    "same",
    "both",
    "neither",
    "tie (bothbad)",
    "tievote",
    "bothbad_vote",
    "bothbad",
    "both_bad",
    "both bad",
    "tie_bothbad",
)
_SIDES = dict.fromkeys(("a", "left", "leftvote", "model_a", "a_is_better"), "a") | dict.fromkeys(
    ("b", "right", "rightvote", "model_b", "b_is_better"), "b"
)
_PREFIXES = ("", "input.", "answer.")  # Mechanical Turk's.
VERDICTS = dict.fromkeys(("pass", "passed", "yes", "y", "true"), 1.0) | dict.fromkeys(
    ("fail", "failed", "no", "n", "false"), 0.0
)
_MAX_PROBLEMS = 50
_MAX_SLICES = 30


class _CellError(ValueError):
    """What is wrong with one row, and the fix."""


def read_votes(path: Path, *, columns: Mapping[str, str] | None = None) -> Votes:
    """Read pairwise votes (`rater, task, a, b, winner`) or ratings (`rater, task, system, value`).

    Args:
        path: Any table that `read_table` reads.
        columns: For one of our columns, the header that holds it, where that is not a usual one.

    Raises:
        InputError: With every problem that was found, by row.
    """
    chosen = {column_key(ours): column_key(theirs) for ours, theirs in (columns or {}).items()}
    known = {*chosen.values()}.union(*map(_headers_for, ALIASES))
    table = read_table(path, expected=known)
    headers = _assign_headers(path.name, table, chosen)
    answer = next(name for name in ("winner", "a_won", "value") if name in headers)
    rows, blank, rejected = [], [], []
    for row in table.rows:
        cells = {ours: row.cells[theirs] for ours, theirs in headers.items()}
        rest = {key: cell for key, cell in row.cells.items() if key not in headers.values()}
        if is_rejected(rest):
            rejected.append(row.place)
        elif _is_blank(cells, answer):
            blank.append(row.place)
        else:
            rows.append((Row(row.place, cells), rest))
    if not rows:
        raise InputError(*table.problems, f"{path.name}: holds no answer. Give a row for each.")

    warnings = list(table.warnings)
    if renamed := [f"'{theirs}' as {ours}" for ours, theirs in headers.items() if ours != theirs]:
        warnings.append(f"{path.name}: read {', '.join(renamed)}.")
    if blank:
        warnings.append(f"{list_some(blank)}: no {headers[answer]} is given; not counted.")
    if rejected:
        warnings.append(
            f"{list_some(rejected)}: rejected or returned work; {len(rejected):,} not counted."
        )
    if answer == "value":
        codes, strays = stray_grades([row for row, _ in rows])
        rows = [(row, rest) for row, rest in rows if row.place not in codes]
        warnings += strays
    ours = [row for row, _ in rows]
    read_answer = _answer_reader(ours, answer, headers, warnings)
    frame = _frame(ours, read_answer, table.problems)
    systems = ["a", "b"] if "a" in frame else ["system"]
    warnings += merge_spellings(path.name, frame, [["rater"], ["task"], systems])
    others, sources, rated = split_picture_columns(frame, rows)
    slices = _slices(path.name, frame["task"], others, warnings)
    return Votes(
        _design(frame), frame, slices, warnings=tuple(warnings), sources=sources, rated=rated
    )


def _headers_for(ours: str) -> list[str]:
    return [prefix + name for prefix in _PREFIXES for name in (ours, *ALIASES[ours])]


def _assign_headers(name: str, table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    """Return the header of each of our columns that the table's design uses."""
    problems = [
        f"{option('columns', flag='column')} {ours}={theirs}: '{ours}' is not a column of votes. "
        f"{suggest(ours, ALIASES)}"
        if ours not in ALIASES
        else f"{name}: has no column '{theirs}'. {suggest(theirs, table.columns)}"
        for ours, theirs in chosen.items()
        if ours not in ALIASES or theirs not in table.columns
    ]
    if len(set(chosen.values())) < len(chosen):
        problems.append(
            f"{option('columns', flag='column')}: one header is named for two columns. Give each "
            "its own."
        )
    if problems:
        raise InputError(*problems)
    free = set(table.columns) - set(chosen.values())
    found = dict(chosen)
    for ours in ALIASES:
        if present := [header for header in _headers_for(ours) if header in free]:
            found.setdefault(ours, present[0])

    layouts = (PAIR_COLUMNS, (*PAIR_COLUMNS[:-1], "a_won"), RATING_COLUMNS)
    layout = min(
        layouts, key=lambda names: len((set(names) - set(found)) | (set(chosen) - set(names)))
    )
    if missing := [ours for ours in layout if ours not in found]:
        raise InputError(
            f"{name}: has no column for {', '.join(missing)}; its columns are "
            f"{list_some(table.columns, 12)}. Votes need {', '.join(PAIR_COLUMNS)}; ratings need "
            f"{', '.join(RATING_COLUMNS)}. Rename a header, or give "
            f"{option('columns', flag='column')} {missing[0]}=HEADER."
        )
    # Without an export's other columns, `kind` or `position` is more likely a slice.
    records = RECORD_COLUMNS if free.issuperset(RECORD_COLUMNS) else ()
    return {ours: found[ours] for ours in layout} | {ours: ours for ours in records}


def _is_blank(cells: Mapping[str, str], answer: str) -> bool:
    text = fold(cells[answer])
    names = {fold(cells.get(side, "")) for side in "ab"} - {""}
    return text in BLANKS and text not in names


def _answer_reader(
    rows: Sequence[Row], answer: str, headers: Mapping[str, str], warnings: list[str]
) -> Callable[[Mapping[str, str]], str | float]:
    """Choose how to read the answers. That needs all rows, since a system may be named `A`."""
    if answer == "value":
        in_words = 2 * sum(fold(row.cells["value"]) in VERDICTS for row in rows) > len(rows)
        unclear = doubts(row.cells["value"] for row in rows)
        return lambda cells: _value(cells["value"], unclear, in_words=in_words)
    if answer == "a_won":
        return lambda cells: _side_from_flag(cells["a_won"])

    sides = _SIDES | {headers["a"]: "a", headers["b"]: "b"}
    decided = [row for row in rows if fold(row.cells["winner"]) not in _TIES]
    by_side = [sides.get(column_key(row.cells["winner"])) for row in decided]
    by_name = [_named_side(row.cells) for row in decided]
    if all(by_name) and not all(by_side):
        return lambda cells: _winner(cells, {})
    if all(by_name) and by_name != by_side:
        place = next(r.place for r, x, y in zip(decided, by_side, by_name, strict=True) if x != y)
        doubt = f"{place}: the winner could name a side or a system"
        if any(row.cells["winner"] not in ("a", "b") for row in decided):
            raise InputError(
                f"{doubt}. Write a or b in lower case for a side, or rename the systems."
            )
        warnings.append(f"{doubt}; it was read as the side. Rename the systems to be sure.")
    names_too = not all(by_side)
    return lambda cells: _winner(cells, sides, names_too=names_too)


def _named_side(cells: Mapping[str, str]) -> str | None:
    return next((side for side in "ab" if fold(cells[side]) == fold(cells["winner"])), None)


def _winner(cells: Mapping[str, str], sides: Mapping[str, str], *, names_too: bool = True) -> str:
    text = cells["winner"]
    readings = {sides.get(column_key(text)), _named_side(cells) if names_too else None}
    found = [reading for reading in readings if reading]
    if len(found) > 1:
        raise _CellError(f"the winner '{text}' names both a side and a system. Rename the system.")
    if not found and fold(text) not in _TIES:
        hint = f" If 1 means that a won, give {option('columns', flag='column')} a_won=HEADER."
        fix = f"Write a, b, tie, {cells['a']!r} or {cells['b']!r}."
        raise _CellError(f"the winner is {text!r}. {fix}{hint if text in ('0', '1') else ''}")
    return found[0] if found else "tie"


def _side_from_flag(text: str) -> str:
    share = 0.5 if fold(text) in _TIES else VERDICTS.get(fold(text), read_number(text))
    if side := {1.0: "a", 0.0: "b", 0.5: "tie"}.get(share):
        return side
    raise _CellError(f"{text!r} does not say whether a won. Write 1, 0, or 0.5 for a tie.")


def _value(text: str, unclear: Mapping[str, str], *, in_words: bool) -> float:
    if text in unclear:
        raise _CellError(unclear[text])
    value = VERDICTS.get(fold(text), math.nan) if in_words else read_number(text)
    if in_words and text in ("0", "1"):
        return float(text)
    if math.isnan(value):
        wanted = "pass or fail" if in_words else "a number"
        raise _CellError(
            f"the value is {text!r}, not {wanted}. Give numbers in every row, or pass and fail."
        )
    return value


def _frame(
    rows: Sequence[Row],
    read_answer: Callable[[Mapping[str, str]], str | float],
    earlier_problems: Collection[str],
) -> pd.DataFrame:
    *names, answer = RATING_COLUMNS if "system" in rows[0].cells else PAIR_COLUMNS
    problems, records = list(earlier_problems), []
    for row in rows:
        cells = row.cells
        kind = fold(cells.get("kind", "")) or "item"
        found = [f"has no {name}. Fill it in." for name in names if not cells[name]]
        if kind not in _KINDS:
            found.append(f"the kind is '{kind}'. {suggest(kind, _KINDS)}")
        if kind != "check" and cells.get("a") and fold(cells["a"]) == fold(cells["b"]):
            found.append(f"compares '{cells['a']}' with itself. Correct a or b, or remove the row.")
        try:
            given = read_answer(cells)
        except _CellError as error:
            found.append(str(error))
        else:
            extra = [cells.get(name, "") for name in RECORD_COLUMNS[1:]]
            numbers = [VERDICTS.get(fold(text), read_number(text)) for text in extra]
            records.append([*(cells[name] for name in names), given, kind, *numbers])
        problems += [f"{row.place}: {problem}" for problem in found]
    if problems:
        raise InputError(*some_problems(problems))
    return pd.DataFrame(records, columns=[*names, answer, *RECORD_COLUMNS])


def some_problems(problems: Sequence[str]) -> list[str]:
    """Return as many of a table's problems as a person will read, and a count of the rest."""
    rest = len(problems) - _MAX_PROBLEMS
    return [
        *problems[:_MAX_PROBLEMS],
        *([f"There are {rest:,} more problems."] if rest > 0 else []),
    ]


def _design(frame: pd.DataFrame) -> Design:
    if "winner" in frame:
        return "pairwise"
    return "pass-fail" if frame["value"].isin((0, 1)).all() else "graded"


def _spellings(names: "pd.Series[str]") -> dict[str, str]:
    """Map each name to the commonest of those that differ from it only in case or spacing."""
    counts = names.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    return {name: usual.setdefault(fold(name), name) for name in counts.index}


def _with_zeros(names: Collection[str]) -> dict[str, str]:
    """Map each plain number to the one name that is the same with leading zeros, if any."""
    padded = defaultdict(list)
    for name in names:
        if len(name) > 1 and name.startswith("0") and name.isdecimal():
            padded[name.lstrip("0") or "0"].append(name)
    return {plain: found[0] for plain, found in padded.items() if len(found) == 1}


def merge_spellings(name: str, frame: pd.DataFrame, groups: Sequence[Sequence[str]]) -> list[str]:
    """Give each name one spelling within each group of columns, and warn of those that moved."""
    merged = []
    for columns in groups:
        usual = _spellings(pd.concat([frame[column] for column in columns]))
        if "task" in columns:  # Only some raters' sheets may have been through a spreadsheet.
            padded = _with_zeros(usual)
            usual = {odd: padded.get(common, common) for odd, common in usual.items()}
        merged += [f"'{odd}' as '{common}'" for odd, common in usual.items() if odd != common]
        for column in columns:
            frame[column] = frame[column].map(usual)
    return [f"{name}: read {list_some(merged)}."] if merged else []


def _slices(
    name: str, tasks: "pd.Series[str]", rest: Sequence[Mapping[str, str]], warnings: list[str]
) -> pd.DataFrame:
    """Keep the other columns that describe tasks: one value each, and shared between them."""
    slices = pd.DataFrame(index=pd.Index(sorted(tasks.unique()), name="task"))
    skipped = []
    for axis, cells in pd.DataFrame(list(rest), index=tasks.index).items():
        # A tag typed only on a task's first row holds for all its rows.
        by_task = cells.map(_spellings(cells)).where(cells != "").groupby(tasks)
        if by_task.nunique().max() == 1 and by_task.first().nunique() <= _MAX_SLICES:
            slices[axis] = by_task.first().fillna("")
        elif (cells != "").any():
            skipped.append(f"'{axis}'")
    if skipped:
        warnings.append(
            f"{name}: did not use {list_some(skipped)}. A slice axis has one value per task, "
            f"and at most {_MAX_SLICES} in all."
        )
    return slices
