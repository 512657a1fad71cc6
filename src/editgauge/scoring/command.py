"""Scoring a suite's outputs into a run."""

from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd

from editgauge.backends.backbones.devices import check_batch_size, check_device_name
from editgauge.backends.executors.choice import Executor, choose_cluster
from editgauge.core.cache.store import Cache
from editgauge.core.cache.upkeep import keep_within_cap
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.paths import PathLike
from editgauge.core.progress import progress_bar
from editgauge.core.text import listed
from editgauge.metrics.input_features import InputFeatures
from editgauge.metrics.own import MetricSpecs
from editgauge.metrics.protocols.model import MetricSet
from editgauge.results.files import load_review
from editgauge.results.model import Run
from editgauge.results.report.saving import require_room_for_run, save_run, with_first_provenance
from editgauge.results.review.keeping import with_earlier_review
from editgauge.scoring.assemble import RunBuilder
from editgauge.scoring.engine.loop import Engine
from editgauge.scoring.gallery import GalleryBuilder
from editgauge.scoring.jobs import Rows
from editgauge.scoring.on_cluster import ClusterEngine
from editgauge.scoring.pictures import EarlyPictures
from editgauge.scoring.plan import Plan, choose_protocol, make_plan
from editgauge.scoring.resume import extend, run_to_extend
from editgauge.suites.axes import with_derived_axes
from editgauge.suites.inputs import load_inputs
from editgauge.suites.model import Pairs
from editgauge.suites.outputs import SystemSpecs


def score(
    suite: PathLike | pd.DataFrame,
    outputs: SystemSpecs,
    *,
    out: PathLike | None = None,
    protocol: PathLike | None = None,
    metrics: MetricSpecs = (),
    pairs: Pairs | None = None,
    by: Sequence[str] = (),
    balance: str | None = None,
    allow_unbalanced: bool = False,
    anchors: bool = True,
    device: str = "auto",
    batch_size: int = 8,
    half: bool = False,
    executor: Executor = "local",
    address: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Score every system's outputs, and the anchors, on a suite.

    Results are cached by content, so a repeated or interrupted call redoes nothing.

    Args:
        suite: A manifest, a folder that holds one, or a known data set's folder. Or a
            DataFrame with a manifest's columns: `id`, `source`, and any of `mask`, `reference`,
            `truth`, `label` and `instruction`. Other columns are slice axes.
        outputs: One folder per system, as `DIR` or `NAME=DIR`, or a mapping of names to folders.
            A table with a row per output may stand for a folder.
        out: The run's folder. Systems already scored there on the same suite and protocol stay
            in the run. Without it, the run is returned and not written.
        protocol: A built-in protocol's name or a TOML file. By default, what the suite implies.
            A run's folder stands for the protocol that it was scored under.
        metrics: More metrics: functions, `Metric`s, `file.py:name`, `module:name`, or the names of
            built-in or installed ones. A `metrics.Judge` adds a model judge.
        pairs: For a try-on data set, `paired` gives each person their own garment. By default, its
            unpaired list is taken.
        by: The axes that reports show. By default, all.
        balance: An axis whose slices must be of equal size, and weigh equally.
        allow_unbalanced: Score the suite even if they are not.
        anchors: Score the protocol's anchors too, such as the unchanged source.
        device: `auto`, `cpu`, `mps`, `cuda` or `cuda:N`.
        batch_size: The most images in one pass of a network. It halves when memory runs out.
        half: Run the networks in float16, for speed on a GPU. Scores move a little, so the run
            cannot be compared with one at full precision.
        executor: `ray` shares the tasks out among a cluster's GPUs, or else its CPUs.
        address: The Ray cluster's `HOST:PORT`, or `auto`. By default, the one that this program
            is connected to, or else a new one on this machine.
        overwrite: Replace whatever run `out` holds. Files that are no run's are never replaced.
        progress: Show a bar on stderr.

    Returns:
        The run, with a row of scores per task, system and seed.

    Raises:
        InputError: With every problem in the input, before any model loads.
        EditgaugeError: A model, the disk or the cluster failed.

    Example:
        >>> editgauge.score("tasks.csv", ["outputs/v1", "outputs/v2"], out="runs/today")
    """
    check_device_name(device)
    place = choose_cluster(executor, address, device)
    check_batch_size(batch_size)
    if not outputs:
        raise InputError("There is nothing to score. Give at least one folder of outputs.")
    cache = Cache()
    tasks, systems = load_inputs(suite, outputs, cache, pairs=pairs)
    chosen = choose_protocol(tasks, protocol, metrics)
    changes = ({"precision": "half"} if half else {}) | ({} if anchors else {"anchors": ()})
    chosen = replace(chosen, rules=chosen.rules.model_copy(update=dict[str, object](changes)))
    plan = make_plan(
        with_derived_axes(tasks, chosen.rules.axes, cache),
        systems,
        chosen,
        by=listed(by),
        balance=balance,
        allow_unbalanced=allow_unbalanced,
    )
    galleries = GalleryBuilder(plan.suite, plan.systems, cache)
    with nullcontext() if out is None else lock_folder(Path(out)) as folder:
        earlier = review = None
        if folder is not None:
            require_room_for_run(folder)
            earlier = None if overwrite else run_to_extend(folder, plan, str(protocol or ""))
            review = load_review(folder)  # People's labels outlive `overwrite`.
        with place as cluster:
            engine = (
                ClusterEngine(cache, cluster, batch_size=batch_size)
                if cluster
                else Engine(cache, device=device, batch_size=batch_size)
            )
            run = _run(plan, engine, galleries, folder, progress)
        if earlier:
            run = extend(earlier, run)
        run = with_earlier_review(run, plan.suite, review)
        run = replace(run, gallery=galleries.gallery(run, earlier))
        if folder is not None:
            run = with_first_provenance(run, earlier)
            save_run(run, folder)
    keep_within_cap(cache.folder)
    return run


def _run(
    plan: Plan, engine: Engine, galleries: GalleryBuilder, folder: Path | None, show: bool
) -> Run:
    protocol, builder = plan.protocol, RunBuilder(plan, engine.cache)
    rows = Rows(plan.suite, plan.systems, protocol.rules.anchors, protocol.measures, _of_inputs)
    with closing(rows.score(engine, EarlyPictures(engine.cache))) as scored:
        for row in progress_bar(scored, "Scoring", len(rows), show=show):
            builder.add(row)
            galleries.add(row)
    return builder.build(folder, device=engine.device, warnings=engine.cache.warnings())


def _of_inputs(measures: MetricSet) -> MetricSet:
    inputs = InputFeatures(beside=tuple(measures.metrics.values()), protocol=measures.digest)
    finder = {"region": measures.finder} if measures.finder else {}
    return MetricSet({"inputs": inputs, **finder}, measures.weights, measures.precision)
