"""Turning a suite and its outputs into a study's blinded pictures."""

import logging
import secrets
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from editgauge.core.digests import digest_file
from editgauge.core.errors import InputError
from editgauge.core.progress import progress_bar
from editgauge.core.types import Image
from editgauge.images.files import read_image
from editgauge.images.resize import resize_image
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.scene import Scene
from editgauge.scoring.anchors import ANCHORS
from editgauge.study.design.blinding import blind, encode, mark_region, no_output, wreck
from editgauge.study.design.materials import (
    INTACT,
    NO_FILE,
    WRECKED,
    Materials,
    TaskMaterials,
    save_picture,
)
from editgauge.suites.model import Suite, System, Task

_CHECK_TASKS = 40
_CHECK_ANCHORS = ("exemplar", "paste", "identity")  # Best first.
_THREADS = 4  # Each holds all of a task's outputs in memory.

log = logging.getLogger(__name__)


def write_pictures(
    folder: Path, suite: Suite, systems: Sequence[System], *, progress: bool
) -> Materials:
    """Store every picture that a protocol could ask for, and return their index."""
    for system in systems:
        if len(system.seeds) > 1:
            log.warning("Warning: %s: raters see only seed %d.", system.name, system.seeds[0])
    checks = {task.id for task in suite.tasks[:: max(1, len(suite.tasks) // _CHECK_TASKS)]}
    work = [(task, systems) for task in suite.tasks]
    results = write_tasks(folder, work, axes=suite.axes, checks=checks, progress=progress)
    for system in systems:
        if lacking := sum(system.name in absent for _, absent in results):
            log.warning(
                "Warning: %s: %d of %d outputs are missing or unreadable. Raters see a card that "
                "says 'No image', which counts against it.",
                *(system.name, lacking, len(results)),
            )
    tasks = {task.id: made for task, (made, _) in zip(suite.tasks, results, strict=True)}
    return Materials(
        suite=suite.name,
        seed=secrets.randbits(48),
        systems=tuple(system.name for system in systems),
        axes=suite.axes,
        tasks=tasks,
    )


def write_tasks(
    folder: Path,
    work: Sequence[tuple[Task, Sequence[System]]],
    *,
    axes: Sequence[str] = (),
    checks: Collection[str] = (),
    progress: bool,
) -> list[tuple[TaskMaterials, set[str]]]:
    """Store each task's pictures for its systems. Return its materials, and who has no output."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        jobs = [
            pool.submit(_write_task, folder, Scene(task), axes, systems, task.id in checks)
            for task, systems in work
        ]
        return [job.result() for job in progress_bar(jobs, "Blinding", len(jobs), show=progress)]
    finally:
        pool.shutdown(cancel_futures=True)


def _write_task(
    folder: Path, scene: Scene, axes: Sequence[str], systems: Sequence[System], is_check: bool
) -> tuple[TaskMaterials, set[str]]:
    task = scene.task
    files = {system.name: system.files.get((task.id, system.seeds[0])) for system in systems}
    found = {name: judged_pixels(file, scene) for name, file in files.items()}
    outputs = {
        name: no_output(scene.size) if image is None else image for name, image in found.items()
    }
    if is_check:
        anchor = next(ANCHORS[name] for name in _CHECK_ANCHORS if task.has(*ANCHORS[name].requires))
        outputs[INTACT] = anchor.output.make(scene)
        outputs[WRECKED] = wreck(outputs[INTACT], scene.mask if task.mask else None)

    inputs = {}
    if task.source:
        inputs["source"] = encode(scene.source)
    if task.source and task.mask:
        inputs["mask"] = encode(mark_region(scene.source, scene.mask))
    if task.reference:
        inputs["reference"] = encode(scene.reference)
    materials = TaskMaterials(
        instruction=task.instruction,
        slices={axis: task.tags.get(axis, "") for axis in axes},
        inputs={role: save_picture(folder, jpeg) for role, jpeg in inputs.items()},
        outputs={
            name: save_picture(folder, jpeg) for name, jpeg in blind(outputs, scene.size).items()
        },
        files={name: digest_output(file) for name, file in files.items()},
        known_good=task.has("truth"),
    )
    return materials, {name for name, image in found.items() if image is None}


def digest_output(file: Path | None) -> str:
    """Return the SHA-256 of an output's file, or `NO_FILE`."""
    with suppress(OSError):
        return digest_file(file) if file else NO_FILE
    return NO_FILE


def judged_pixels(file: Path | None, scene: Scene) -> Image | None:
    """Return the pixels that `score` would judge; None for a missing or unreadable output."""
    try:
        image = read_image(file) if file else None
    except InputError:
        return None
    return None if image is None else resize_image(result_panel(image, scene)[0], *scene.size)
