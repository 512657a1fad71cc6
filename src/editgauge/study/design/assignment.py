"""Who sees which item, in which order and on which side."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, cycle, islice
from typing import Literal

import numpy as np

from editgauge.study.design.materials import CARD, INTACT, WRECKED, Materials
from editgauge.study.design.protocol import Design, StudyProtocol
from editgauge.study.votes import OTHER_SIDE

Kind = Literal["item", "check", "repeat"]


@dataclass(frozen=True)
class Item:
    """One thing to answer.

    Attributes:
        systems: One name, or two: `a`, then `b`.
        expected: For a check, the right one of the protocol's `answers`, with `systems` in
            this order.
    """

    task: str
    systems: tuple[str, ...]
    kind: Kind = "item"
    expected: str | None = None

    def swapped(self) -> "Item":
        """Return the item with its sides exchanged."""
        expected = self.expected and OTHER_SIDE.get(self.expected, self.expected)
        return replace(self, systems=self.systems[::-1], expected=expected)

    def in_order(self) -> "Item":
        """Return the item with its systems sorted, to be equal whichever way it is shown."""
        return self.swapped() if self.systems[0] > self.systems[-1] else self


def system_combinations(design: Design, systems: Sequence[str]) -> list[tuple[str, ...]]:
    """Return what an item can show: each pair of systems, or each system."""
    return list(combinations(systems, 2 if design == "pairwise" else 1))


def items_needed(protocol: StudyProtocol) -> int:
    """Return the number of distinct items. The last may have fewer raters than the others."""
    return math.ceil(protocol.plan.votes / protocol.raters.overlap)


def assign(protocol: StudyProtocol, materials: Materials) -> dict[str, list[Item]]:
    """Return each rater's sequence. The same protocol and materials give the same one."""
    if materials.queue:
        return {rater_name(1): [Item(task, (system,)) for task, system in materials.queue]}
    rng = random.Random(materials.seed)
    workloads = _distribute(_choose_items(protocol, materials, rng), protocol, rng)

    return {
        rater_name(number): arrange(workload, protocol, materials, rng)
        for number, workload in enumerate(workloads, start=1)
    }


def rater_name(number: int) -> str:
    """Return what the study calls its nth rater."""
    return f"r{number:02}"


def _choose_items(protocol: StudyProtocol, materials: Materials, rng: random.Random) -> list[Item]:
    """Give every line-up an equal number of tasks, with each slice in its share of the suite."""
    tasks = rng.sample(list(materials.tasks), len(materials.tasks))
    shown = system_combinations(protocol.design, materials.systems)
    rng.shuffle(shown)
    tags = np.array([[materials.tasks[t].slices[axis] for axis in materials.axes] for t in tasks])
    weights = np.zeros(tags.shape)
    for axis, column in enumerate(tags.T):
        _, inverse, sizes = np.unique(column, return_inverse=True, return_counts=True)
        weights[:, axis] = 1 / sizes[inverse]

    quotas = Counter(islice(cycle(shown), items_needed(protocol)))
    items, uses = [], np.zeros(len(tasks))
    for systems, quota in quotas.items():
        # How much of each task's slices this line-up has had, summed over the axes.
        served = np.zeros(len(tasks))
        for _ in range(quota):
            best = int(np.lexsort((uses, served.round(9)))[0])
            served += (weights * (tags == tags[best])).sum(axis=1)
            served[best] = np.inf
            # Pairs spread over the tasks. Lone systems are compared best on the same ones.
            uses[best] += len(systems) == 2
            items.append(Item(tasks[best], systems))
    return items


def _distribute(items: list[Item], protocol: StudyProtocol, rng: random.Random) -> list[list[Item]]:
    """Give each item to the raters who have the fewest. `items` come grouped by line-up."""
    workloads: list[list[Item]] = [[] for _ in range(protocol.raters.count)]
    left, swap = protocol.plan.votes, rng.random() < 0.5
    for item in items:
        # Random among equals, so that everyone overlaps with everyone, not in fixed teams.
        emptiest = sorted(rng.sample(workloads, len(workloads)), key=len)
        takers = emptiest[: min(protocol.raters.overlap, left)]
        for workload in rng.sample(takers, len(takers)):
            workload.append(item.swapped() if swap else item)
            swap = not swap
        left -= len(takers)
    return workloads


def arrange(
    workload: list[Item], protocol: StudyProtocol, materials: Materials, rng: random.Random
) -> list[Item]:
    """Shuffle a rater's items, repeat early ones late, and spread checks throughout."""
    sequence = rng.sample(workload, len(workload))
    repeats = min(protocol.checks.repeats, len(workload))
    early = sequence[: max(repeats, len(workload) // 3)]
    for item in rng.sample(early, repeats):
        late = rng.randint(max(len(early), math.ceil(len(sequence) * 2 / 3)), len(sequence))
        sequence.insert(late, replace(item.swapped(), kind="repeat"))

    checks = list(islice(_checks(protocol, materials, rng), protocol.checks.attention))
    rng.shuffle(checks)
    stretch = (len(sequence) + 1) / max(1, len(checks))
    for number, check in reversed(list(enumerate(checks))):
        sequence.insert(int((number + rng.random()) * stretch), check)
    return sequence


def _checks(protocol: StudyProtocol, materials: Materials, rng: random.Random) -> Iterator[Item]:
    """Yield checks whose answers alternate where they can, to catch a constant answer."""
    tasks = [name for name, task in materials.tasks.items() if WRECKED in task.outputs]
    rng.shuffle(tasks)
    for number, task in enumerate(cycle(tasks), start=rng.randrange(2)):
        if protocol.design == "pairwise":
            check = Item(task, (INTACT, WRECKED), "check", "a")
            yield check.swapped() if number % 2 else check
        elif number % 2:
            yield Item(task, (CARD,), "check", protocol.answers[-1])
        else:
            yield Item(task, (WRECKED,), "check", protocol.answers[0])
