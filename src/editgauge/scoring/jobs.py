"""The list of outputs to score, and what identifies each one's result in the cache."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from editgauge.core.digests import digest_data, digest_file
from editgauge.scoring.anchors import ANCHORS
from editgauge.suites.model import Suite, System, Task


@dataclass(frozen=True)
class Job:
    """One row of `scores.csv` to fill. An anchor has no file, and nor has a missing output.

    Attributes:
        describes: It fills no row, but describes the task's inputs.
        refusal: Why the editor gave no image, if that is recorded.
    """

    task: Task
    system: str
    seed: int = 0
    file: Path | None = None
    anchor: bool = False
    describes: bool = False
    refusal: str | None = None


def list_jobs(suite: Suite, systems: Sequence[System], anchors: Sequence[str]) -> Iterator[Job]:
    """Yield jobs with tasks as the outer loop, so that source-side work is done once."""
    for task in suite.tasks:
        yield Job(task, "", describes=True)
        for name in anchors:
            if task.has(*ANCHORS[name].requires):
                yield Job(task, name, anchor=True)
        for system in systems:
            for seed in system.seeds:
                file, refusal = (
                    system.files.get((task.id, seed)),
                    system.refusals.get((task.id, seed)),
                )
                yield Job(task, system.name, seed, file, refusal=refusal)


def digest_task(suite: Suite, task: Task) -> str:
    """Return a digest of all that a metric can see of a task: never its id, paths or tags."""
    mask_rule = suite.invert_masks, suite.mask_labels
    return digest_data(dict(task.digests), task.label, task.instruction, task.sheer, mask_rule)


def digest_suite(suite: Suite) -> str:
    """Return a digest of the tasks' ids and content."""
    return digest_data({task.id: digest_task(suite, task) for task in suite.tasks})


def digest_outputs(digests: Mapping[tuple[str, int], str]) -> str:
    """Return one digest for a system, given that of its file for each task id and seed."""
    return digest_data(sorted(digests.items()))


def digest_system(system: System) -> str:
    """Return what a run would record of a system's outputs as they are now."""
    return digest_outputs({key: digest_file(file) for key, file in system.files.items()})
