"""A study's folder, opened: its protocol, its pictures and its votes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from editgauge.core.atomic import write_atomically
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError
from editgauge.core.text import read_text
from editgauge.core.toml import MAX_TOML_BYTES
from editgauge.core.wording import quantity
from editgauge.study.design.assignment import Item, assign, items_needed, system_combinations
from editgauge.study.design.blinding import instructed_check
from editgauge.study.design.materials import (
    CARD,
    INTACT,
    MATERIALS_FILE,
    Materials,
    load_picture,
    picture_path,
    read_materials,
)
from editgauge.study.design.protocol import (
    StudyProtocol,
    build_protocol,
    protocol_data,
    split_answer,
)
from editgauge.study.store import Store
from editgauge.study.votes import PAIR_COLUMNS, RATING_COLUMNS, RECORD_COLUMNS, RatedOutput, Votes

PROTOCOL_FILE = "protocol.toml"
FROZEN_FILE = "protocol.frozen.toml"

_UNCHANGED_CHECK_WARNING = (
    "Some attention checks expected a pass for an unchanged photo, which a rubric may well fail. "
    "Failing those is held against nobody:"
)


@dataclass(frozen=True, eq=False)
class Study:
    """A study whose protocol is complete, and unaltered if it is frozen.

    Attributes:
        protocol_text: The file as it was read, with its comments.
        protocol_digest: Covers the protocol's values, and the materials with their pictures.
    """

    path: Path
    protocol: StudyProtocol
    protocol_text: str
    protocol_digest: str
    materials: Materials

    @property
    def slices(self) -> pd.DataFrame:
        """Indexed by task, a text column per axis."""
        tasks = self.materials.tasks
        return pd.DataFrame(
            [task.slices for task in tasks.values()],
            index=pd.Index(list(tasks), name="task"),
            columns=list(self.materials.axes),
        )

    def items(self) -> tuple[Item, ...]:
        """Return each item and check that any rater gets, once, with its systems sorted."""
        with Store(self.path) as store:
            if store.is_assigned(self.protocol_digest):
                given = [slot.item for slots in store.slots().values() for slot in slots]
            else:
                sequences = assign(self.protocol, self.materials).values()
                given = [item for sequence in sequences for item in sequence]
        distinct = {item.in_order() for item in given if item.kind != "repeat"}
        return tuple(sorted(distinct, key=lambda item: (item.task, item.systems)))

    def instruction(self, task: str) -> str | None:
        """Return a task's instruction, if it has one and the protocol shows it."""
        shown = "instruction" in self.protocol.show
        return self.materials.task(task).instruction if shown else None

    def input_picture(self, task: str, role: str) -> bytes | None:
        """Return the `source`, `reference` or `mask` JPEG, if there is one and it is shown."""
        digest = self.materials.task(task).inputs.get(role)
        return load_picture(self.path, digest) if digest and role in self.protocol.show else None

    def output_picture(self, task: str, system: str) -> bytes:
        """Return the blinded JPEG of one of an item's `systems`."""
        if system == CARD:
            return instructed_check(self.protocol.answers[-1])
        return load_picture(self.path, self.materials.task(task).outputs[system])

    def check_pictures(self) -> None:
        """Raise an `InputError` if any picture is missing or has changed."""
        for digest in sorted(self.materials.pictures):
            load_picture(self.path, digest)

    def freeze(self) -> None:
        """Make the protocol, the pictures and the assignment final. The first vote does this."""
        with Store(self.path) as store, store.transaction():
            self.freeze_in(store)

    def assign_in(self, store: Store) -> None:
        """Within a transaction, make the stored assignment the one that this protocol gives."""
        _refuse_altered(self.path, store, self.protocol_digest)
        if not store.is_assigned(self.protocol_digest):
            store.set_assignment(self.protocol_digest, assign(self.protocol, self.materials))

    def freeze_in(self, store: Store) -> None:
        """Within a transaction, do what `freeze` does."""
        self.assign_in(store)
        if not store.frozen_digest():
            write_atomically(self.path / FROZEN_FILE, self.protocol_text)
            store.freeze()

    def history(self) -> pd.DataFrame:
        """Return every answer and undo, by rater and then in order.

        The columns are `rater`, `revision` (the event's number for that rater, from 0),
        `position`, `task`, `a`, `b` (empty for a rating), `kind`, `expected`, `action` (`answer`
        or `undo`), `answer`, `seconds` and `time` (ISO 8601, in UTC).
        """
        with Store(self.path) as store:
            return store.history()

    def votes(self) -> Votes:
        """Return people's standing answers: the last for each slot, unless it was undone."""
        protocol = self.protocol
        last = self.history().drop_duplicates(["rater", "position"], keep="last")
        table = last[last["action"] == "answer"].sort_values(["rater", "position"])
        table = table.reset_index(drop=True)
        answers = table["answer"].map(lambda answer: split_answer(answer)[0])
        correct = [
            protocol.is_correct(answer, expected) if kind == "check" else None
            for answer, expected, kind in zip(
                answers, table["expected"], table["kind"], strict=True
            )
        ]
        table = table.assign(correct=pd.Series(correct, dtype=float))
        failed = table[(table["correct"] == 0) & (table["a"] == INTACT) & table["b"].isna()]
        unfair = [row for row, task in failed["task"].items() if self._is_unchanged(task)]
        table.loc[table.index.isin(unfair), "correct"] = None
        if protocol.design == "pairwise":
            table = table.assign(winner=answers)[[*PAIR_COLUMNS, *RECORD_COLUMNS]]
        else:
            table = table.assign(system=table["a"], value=answers.map(protocol.value).astype(float))
            table = table[[*RATING_COLUMNS, *RECORD_COLUMNS]]
        with Store(self.path) as store:
            raters = tuple(store.slots()) if store.is_assigned(self.protocol_digest) else ()
        return Votes(
            protocol.design,
            table,
            self.slices,
            protocol=protocol,
            protocol_digest=self.protocol_digest,
            warnings=(f"{_UNCHANGED_CHECK_WARNING} {quantity(len(unfair), 'answer')}.",)
            if unfair
            else (),
            raters=raters,
            sources=self.materials.sources,
            rated=rated_outputs(self.path, self.materials),
        )

    def _is_unchanged(self, task: str) -> bool:
        """Tell whether a check that version 0.1 expected to pass shows the source itself."""
        made = self.materials.task(task)
        if task in self.materials.checks:
            return True
        if "source" not in made.inputs:
            return False
        intact = self.output_picture(task, INTACT).rstrip(b"\0")
        return intact == load_picture(self.path, made.inputs["source"])


def rated_outputs(folder: Path, materials: Materials) -> dict[tuple[str, str], RatedOutput]:
    """Return what a study's folder, or its export, knows of each task and system's output."""
    return {
        (name, system): RatedOutput(task.files.get(system), picture_path(folder, digest))
        for name, task in materials.tasks.items()
        for system, digest in task.outputs.items()
    }


def open_study(path: str | os.PathLike[str]) -> Study:
    """Open the folder that `study new` wrote.

    Raises:
        InputError: The protocol is incomplete, or has changed since the first vote.
    """
    folder = Path(path)
    materials = read_materials(folder)
    file = folder / PROTOCOL_FILE
    text = read_text(file, limit=MAX_TOML_BYTES)[0]
    data = protocol_data(text, file)
    # Of what is written, not of the models: fields that later releases add must not move it.
    digest = digest_data(data, materials.model_dump(exclude_unset=True))
    with Store(folder) as store:
        _refuse_altered(folder, store, digest)
    protocol = build_protocol(data, file, systems=len(materials.systems))
    if problems := [f"{file}: {problem}" for problem in _unmet_by_materials(protocol, materials)]:
        raise InputError(*problems)
    return Study(folder, protocol, text, digest, materials)


def _refuse_altered(folder: Path, store: Store, digest: str) -> None:
    if store.frozen_digest() not in (None, digest):
        raise InputError(
            f"{folder / PROTOCOL_FILE}: it, or {MATERIALS_FILE}, has changed since the first vote "
            f"froze the study. Copy {FROZEN_FILE} over it, or make a new study for the new rules."
        )


def _unmet_by_materials(protocol: StudyProtocol, materials: Materials) -> Iterator[str]:
    for role in protocol.show:
        if role not in materials.roles:
            yield f"show: no task has a {role}. Remove it from the list."
    available = len(materials.tasks) * len(system_combinations(protocol.design, materials.systems))
    if (needed := items_needed(protocol)) > available:
        yield (
            f"raters: count × items_each / overlap asks for {needed} distinct items, but the "
            f"study has {available}. Lower items_each or count, or raise overlap."
        )
