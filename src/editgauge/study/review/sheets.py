"""A review through a table: writing the questions, and reading what a person typed into them."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from editgauge.core.atomic import write_atomically
from editgauge.core.digests import digest_file
from editgauge.core.errors import InputError, suggest
from editgauge.core.text import fold
from editgauge.core.wording import list_some, option, quantity
from editgauge.results.model import Run
from editgauge.results.review.records import Exported, Label, Review
from editgauge.results.review.sample import drawn_seed, output_key, reviewable
from editgauge.study.analysis.vote_tables import ALIASES, VERDICTS, some_problems
from editgauge.study.review.questions import Question
from editgauge.suites.tables.names import Names
from editgauge.suites.tables.numbers import BLANKS, read_number
from editgauge.suites.tables.reading import Row, read_table
from editgauge.suites.tables.writing import to_csv, unescape_formula

_HEADERS = {
    "task": ("task", *ALIASES["task"]),
    "system": ("system", *ALIASES["system"]),
    "seed": ("seed",),
    "output": ("output", "file", "path"),
    "usable": ("usable", "usable?", "useable", "ok", "verdict", "passed", "pass"),
    "fault": ("fault",),
}
_TICKS = tuple("✓✔✅☑√👍+")
# With TRUE and FALSE as spreadsheets in other languages save them.
_YES = (*_TICKS, "t", "ok", "okay", "good", "usable", "accept", "accepted", "ja", "oui", "si", "sí")
_YES_ABROAD = ("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
_NO = (*"✗✘✕✖❌👎", "f", "bad", "unusable", "not usable", "not ok", "reject", "rejected")
_NO_ABROAD = ("nein", "non", "falsch", "faux", "falso", "onwaar")
_ANSWERS = (
    {word: bool(value) for word, value in VERDICTS.items()}
    | dict.fromkeys((*_YES, *_YES_ABROAD), True)
    | dict.fromkeys((*_NO, *_NO_ABROAD), False)
)
_CROSSES = ("x", "×", "☒")  # People tick a box with one as often as they strike it out.
_DASHES = ("-", "--", "\u2013", "\u2014", "\u2212")
_SKIPS = (*BLANKS, *_DASHES, "?", "skip", "skipped", "unsure", "maybe")
# A space alone starts no remark, or "no faults" would be a no.
_REMARK = re.compile(r"\s*(?:[,;:(\u2013\u2014]|[.!-]\s|\s-)\s*")


def write_sheet(path: Path, run: Run, review: Review, files: Mapping[Question, Path]) -> Review:
    """Write the questions, and return the review with a note of which picture each row is.

    Raises:
        InputError: The file is no CSV, or replacing it would lose something.
    """
    if path.suffix.lower() != ".csv":
        raise InputError(f"{option('export')}: {path} must end in .csv.")
    if path.exists() and not _is_spent(path, run, review):
        raise InputError(
            f"{path}: exists, and holds something that the review does not have. Read its labels "
            f"with {option('labels')} first, or export to another file."
        )
    rows = [(q.task, q.system, q.seed, str(file), "") for q, file in files.items()]
    table = pd.DataFrame(rows, columns=["task", "system", "seed", "output", "usable"])
    write_atomically(path, to_csv(table))
    exported = dict(review.exported)
    for q, file in files.items():
        others = (
            e for e in exported.get(str(file), ()) if (e.task, e.system) != (q.task, q.system)
        )
        exported[str(file)] = (*others, Exported(task=q.task, system=q.system, key=q.key))
    return review.model_copy(update={"exported": exported})


def read_sheet(path: Path, run: Run, review: Review) -> tuple[dict[str, Label], list[str]]:
    """Return a table's labels by `label_key`, and warnings.

    Raises:
        InputError: With every problem that was found, by row.
    """
    table = read_table(path, expected={name for names in _HEADERS.values() for name in names})
    headers = {
        ours: found
        for ours, names in _HEADERS.items()
        if (found := next((name for name in names if name in table.columns), None))
    }
    if "usable" not in headers or not ("output" in headers or {"task", "system"} <= set(headers)):
        raise InputError(
            f"{path.name}: needs the column usable, with task and system or with output. Its "
            f"columns are {list_some(table.columns, 12)}. Keep the headers that were exported."
        )
    rows = [
        Row(row.place, {ours: row.cells.get(headers.get(ours, ""), "") for ours in _HEADERS})
        for row in table.rows
    ]
    rows = list(map(_with_remark_as_fault, rows))
    answers, warnings = _vocabulary(path.name, {*map(_word, rows)})
    rows = [row for row in rows if _word(row) in answers or _word(row) not in _SKIPS]
    finder, problems = _OutputFinder(run, review), list(table.problems)
    given: dict[str, dict[str, tuple[Row, bool]]] = defaultdict(dict)
    for row in rows:
        number = {1.0: True, 0.0: False}.get(read_number(_word(row)))
        try:
            if (usable := answers.get(_word(row), number)) is None:
                raise InputError(f"usable is {row.cells['usable']!r}. Write yes or no, or nothing.")
            if output := finder.find(row):
                first, said = given[output.key].setdefault(output.system, (row, usable))
                if said != usable:
                    raise InputError(f"contradicts {first.place}, on the same output. Keep one.")
        except InputError as error:
            problems.append(f"{row.place}: {error}")
    if problems:
        raise InputError(*some_problems(problems))

    labels, split = {}, []
    for key, by_system in given.items():
        row, usable = min(by_system.values(), key=lambda answer: answer[1])
        labels[key] = Label(usable=usable, fault=row.cells["fault"] or None)
        split += [row.place] if len({said for _, said in by_system.values()}) > 1 else []
    for places, remark in (
        (split, "another system's identical picture has the other answer, so neither is usable."),
        (finder.changed, "the output has changed since the export, so its label does not count."),
        (finder.absent, "the output is missing or unreadable, so it counts as not usable."),
    ):
        warnings += [f"{list_some(places)}: {remark}"] if places else []
    if blank := len(table.rows) - len(rows):
        warnings.append(f"{path.name}: no answer in {quantity(blank, 'row')}. A blank is not a no.")
    return labels, [*table.warnings, *warnings]


def _is_spent(path: Path, run: Run, review: Review) -> bool:
    """Tell whether a file is an earlier export whose answers, if any, have all been read."""
    if path.is_file() and digest_file(path) in review.sheets:
        return True
    try:
        labels, _ = read_sheet(path, run, review)
    except InputError:
        return False
    known = {key: label.usable for key, label in review.labels.items()}
    return all(known.get(key) == label.usable for key, label in labels.items())


def _word(row: Row) -> str:
    word = fold(unescape_formula(row.cells["usable"])).replace("\ufe0f", "")
    return word.strip("'\" ").rstrip(".!")


def _with_remark_as_fault(row: Row) -> Row:
    """Split a cell such as "no - blurry", unless its remark is another answer."""
    word, *rest = _REMARK.split(_word(row), maxsplit=1)
    remark = "".join(rest).rstrip(")")
    if word not in _ANSWERS or not remark or remark in _SKIPS:
        return row
    if _ANSWERS.get(remark, _ANSWERS[word]) != _ANSWERS[word]:
        return row
    fault = row.cells["fault"] or ("" if _ANSWERS[word] else remark)
    return Row(row.place, {**row.cells, "usable": word, "fault": fault})


def _vocabulary(name: str, cells: Collection[str]) -> tuple[dict[str, bool], list[str]]:
    """Return what each word means. An x means the answer that no other word of the table gives.

    A dash means no where every other answer is yes. Elsewhere it is no answer.
    """
    words = set(cells) - set(_SKIPS)
    numbers = {bool(value) for value in map(read_number, words) if value in (0, 1)}
    others = {_ANSWERS[word] for word in words if word in _ANSWERS} | numbers
    crossed, dashed = not words.isdisjoint(_CROSSES), any(dash in cells for dash in _DASHES)
    if dashed and others == {True} and not crossed:
        return _ANSWERS | dict.fromkeys(_DASHES, False), [f"{name}: read - as no."]
    if "" in cells and len(words) == 1 and words <= {*_TICKS, *_CROSSES}:
        raise InputError(
            f"{name}: usable holds only marks and blanks, and a blank could mean no, or not yet "
            "seen. Write yes or no in every row that you looked at."
        )
    if not crossed:
        return _ANSWERS, []
    if len(others) != 1:
        raise InputError(f"{name}: x in usable could mean yes or no. Replace it by that word.")
    meaning = not others.pop()
    warning = f"{name}: read x as {'yes' if meaning else 'no'}."
    return _ANSWERS | dict.fromkeys(_CROSSES, meaning), [warning]


class _OutputFinder:
    """Finds the picture behind a row, and notes the rows that have none in the run."""

    def __init__(self, run: Run, review: Review) -> None:
        self._review = review
        self._systems = {system.name: system for system in reviewable(run)}
        self._known = {"task": list(review.tasks), "system": list(self._systems)}
        self._names = {column: Names(names) for column, names in self._known.items()}
        self.changed: list[str] = []
        self.absent: list[str] = []

    def find(self, row: Row) -> Exported | None:
        def likeness(entry: Exported) -> int:
            return sum(
                getattr(entry, c) in n.meant_by(row.cells[c]) for c, n in self._names.items()
            )

        entries = self._review.exported.get(unescape_formula(row.cells["output"]), ())
        asked = max(entries, key=likeness, default=None)
        task, name = (self._name(row, column, asked) for column in ("task", "system"))
        system, seed = self._systems[name], read_number(row.cells["seed"])
        if not row.cells["seed"]:
            seed = drawn_seed(self._review, system, task)
        elif seed not in system.seeds:
            raise InputError(f"{name} has no seed '{row.cells['seed']}'. Restore that cell.")
        key = output_key(self._review, system, task, int(seed))
        if asked and asked.key != key:
            self.changed.append(row.place)
        elif key is None:
            self.absent.append(row.place)
        return asked or (Exported(task=task, system=name, key=key) if key else None)

    def _name(self, row: Row, column: str, asked: Exported | None) -> str:
        text, known = row.cells[column], self._known[column]
        found = self._names[column].meant_by(text)
        # The path settles an id that a spreadsheet has turned into a date or a number.
        if asked and (exported := str(getattr(asked, column))) in known:
            if found and exported not in found:
                raise InputError(
                    f"its output is not that of {column} '{text}'. If a column was sorted on its "
                    "own, undo that."
                )
            return exported
        if len(found) > 1:
            raise InputError(f"{column} '{text}' could be {list_some(found)}. Write it in full.")
        if not found:
            hint = suggest(text, known) if column == "system" else "Give this run's own export."
            raise InputError(f"the run has no {column} '{text}'. {hint}")
        return found[0]
