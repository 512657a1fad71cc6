"""Probing a suite's metrics with known faults."""

from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from editgauge.backends.backbones.devices import check_device_name
from editgauge.core.cache.store import Cache
from editgauge.core.digests import digest_array
from editgauge.core.errors import InputError, suggest
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.core.progress import progress_bar
from editgauge.core.text import fold, listed
from editgauge.core.types import Image, Mask
from editgauge.core.wording import option
from editgauge.curation.probe.conclusions import conclude
from editgauge.curation.probe.edits import GOOD, Recipe, file_for
from editgauge.curation.probe.faults import FAULTS, HARMLESS
from editgauge.curation.probe.files import check_replaceable, write_probe
from editgauge.curation.probe.results import Probe
from editgauge.curation.probe.sampling import draw_sample, find_rival
from editgauge.curation.probe.subject import Subject
from editgauge.curation.probe.trial import Trial
from editgauge.images.files import read_image
from editgauge.metrics.own import MetricSpecs
from editgauge.metrics.scene import Scene
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.scoring.engine.loop import Engine
from editgauge.scoring.plan import Plan, choose_protocol, make_plan
from editgauge.suites.axes import with_derived_axes
from editgauge.suites.inputs import load_inputs
from editgauge.suites.model import InMemory, Pairs, Suite, System, Task
from editgauge.suites.outputs import SystemSpecs, load_systems


def probe_metrics(
    suite: PathLike,
    *,
    out: PathLike | None = None,
    protocol: PathLike | None = None,
    pairs: Pairs | None = None,
    good: PathLike | None = None,
    failures: SystemSpecs = (),
    harmless: SystemSpecs = (),
    metrics: MetricSpecs = (),
    faults: Sequence[str] | None = None,
    tasks: int = 24,
    seed: int = 0,
    device: str = "auto",
    batch_size: int = 8,
    overwrite: bool = False,
    progress: bool = False,
) -> Probe:
    """Plant known faults in good edits of a suite's tasks, and count which metric detects which.

    Scores are cached by content, so a repeat, or one with more tasks, scores only what is new.

    Args:
        suite: A manifest, a folder that holds one, or a data set's folder.
        out: The folder for the tables and the contact sheet. Without it, nothing is written.
        protocol: A built-in protocol's name or a TOML file. By default, what the suite implies.
        pairs: As for `score`.
        good: A folder of good outputs to plant the faults in. By default, each task's truth, or
            where it has none a stand-in made from its inputs.
        failures: Folders of failed outputs, as `DIR` or `NAME=DIR`. Each is one more fault.
        harmless: Folders of other right outputs. Each is one more harmless change.
        metrics: As for `score`.
        faults: The built-in faults to plant. By default, all.
        tasks: The most tasks to draw, evenly from the suite's slices.
        seed: Decides the sample, and the faults' directions.
        device: `auto`, `cpu`, `mps`, `cuda` or `cuda:N`.
        batch_size: The most images in one pass of a network.
        overwrite: Replace a probe of another suite or protocol in `out`.
        progress: Show a bar on stderr.

    Returns:
        How often each metric detects each fault, and its false alarms.

    Raises:
        InputError: The input has problems, or one of the user's functions failed.
        EditgaugeError: A model or the disk failed.

    Example:
        >>> editgauge.probe_metrics("tasks.csv", out="probe")
    """
    check_device_name(device)
    named = list(FAULTS) if faults is None else _fault_names(faults)
    _refuse(_option_problems(named, tasks=tasks, batch_size=batch_size, seed=seed))
    cache = Cache()
    whole, _ = load_inputs(suite, (), cache, pairs=pairs)
    chosen = choose_protocol(whole, protocol, metrics)
    if "dinov2" in chosen.weights and not any(
        isinstance(metric, SetMetric) for metric in chosen.metrics.values()
    ):  # Its network is loaded anyway.
        chosen = chosen.adding("frechet_dinov2").for_suite(whole)
    whole = with_derived_axes(whole, chosen.rules.axes, cache)
    plan = make_plan(whole, (), chosen, allow_unbalanced=True)

    goods = load_systems({option("good"): good}, whole)[0] if good else None
    recipe = Recipe(named, load_systems(failures, whole), load_systems(harmless, whole), seed)
    sample = _sample(whole, goods, recipe, tasks)
    _refuse(_folder_problems(sample, goods, recipe))

    engine = Engine(cache, device=device, batch_size=batch_size)
    with lock_folder(Path(out)) if out is not None else nullcontext() as folder:
        if folder and not overwrite:
            check_replaceable(folder, plan)
        trial, subjects = Trial(), _subjects(plan, sample, goods, seed, engine)
        steps = trial.run(subjects, recipe, engine, chosen.measures)
        total = len(sample) * len(recipe.changes)
        with closing(steps), closing(progress_bar(steps, "Probing", total, show=progress)) as shown:
            for _ in shown:
                pass
        probe = conclude(trial, plan, recipe, _warnings(whole, goods, recipe, cache))
        if folder:
            write_probe(probe, trial, folder)
    return probe


def _refuse(problems: Iterator[str]) -> None:
    if found := list(problems):
        raise InputError(*found)


def _fault_names(faults: Sequence[str]) -> list[str]:
    """Accept `colour-cast`, which needs no quotes in a shell."""
    given = listed(faults)
    return list(dict.fromkeys(fold(name.replace("-", " ").replace("_", " ")) for name in given))


def _option_problems(
    faults: Sequence[str], *, tasks: int, batch_size: int, seed: int
) -> Iterator[str]:
    for name in faults:
        if name not in FAULTS:
            yield (
                f"{option('faults', flag='fault')}: there is no fault '{name}'. "
                f"{suggest(name, FAULTS)}"
            )
    for name, value, least in ("tasks", tasks, 1), ("batch_size", batch_size, 1), ("seed", seed, 0):
        if value < least:
            yield f"{option(name)}: got {value}, but it must be at least {least}."


def _sample(suite: Suite, goods: System | None, recipe: Recipe, count: int) -> list[Task]:
    usable = [task for task in suite.tasks if goods is None or file_for(goods, task.id)]
    covered = [{task for task, _ in folder.files} for folder in recipe.failures]
    return draw_sample(usable, count, recipe.seed, covered)


def _folder_problems(sample: Sequence[Task], goods: System | None, recipe: Recipe) -> Iterator[str]:
    folders = [*recipe.failures, *recipe.harmless]
    taken = {GOOD.name, *FAULTS, *HARMLESS}
    for folder in folders:
        if folder.name in taken:
            yield (
                f"{folder.path}: '{folder.name}' already names a row of the table. Give the "
                f"folder another, as in my-{folder.name}={folder.path}."
            )
        taken.add(folder.name)
    for folder in filter(None, [goods, *folders]):
        for file in filter(None, (file_for(folder, task.id) for task in sample)):
            try:
                read_image(file)
            except InputError as error:
                yield from error.problems


def _warnings(suite: Suite, goods: System | None, recipe: Recipe, cache: Cache) -> Iterator[str]:
    if goods and (count := len({task for task, _ in goods.files})) < len(suite.tasks):
        yield (
            f"{option('good')} has outputs for {count} of {len(suite.tasks)} tasks. No other is "
            "drawn."
        )
    for folder in filter(None, [goods, *recipe.failures, *recipe.harmless]):
        yield from folder.warnings
        if len(folder.seeds) > 1:
            yield f"{folder.name}: only the first seed of each task was used."
    yield from cache.warnings()


def _subjects(
    plan: Plan, sample: Sequence[Task], goods: System | None, seed: int, engine: Engine
) -> Iterator[Subject]:
    suite = plan.suite
    measures = plan.protocol.measures

    def garment_in(task: Task[Any], image: Image) -> Mask:
        digests = {**task.digests, "source": digest_array(image)}
        scene = engine.scene(replace(task, source=InMemory(image), digests=digests), measures)
        found = scene.found.gone(scene.size) if scene.found else None
        return np.zeros(scene.size, bool) if found is None else found

    worn = garment_in if plan.protocol.rules.kind == "tryon" else None
    in_perspective = "perspective" in plan.protocol.metrics
    for task in sample:
        good_file = file_for(goods, task.id) if goods else None
        yield Subject(Scene(task), good_file, find_rival(suite, task, seed), worn, in_perspective)
