"""A protocol: versioned data that says which metrics run, with which parameters and weights."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from editgauge.backends.backbones.hub import Weights
from editgauge.backends.backbones.local_models import recorded
from editgauge.backends.backbones.registry import BACKBONES
from editgauge.core.column import JUDGE
from editgauge.core.digests import digest_data
from editgauge.core.errors import InputError, suggest
from editgauge.core.fingerprints import fingerprint as fingerprint_code
from editgauge.core.wording import option
from editgauge.images.files import READER_VERSION
from editgauge.images.resize import RESIZE_FILTER
from editgauge.metrics.base import Metric
from editgauge.metrics.finding import Finder
from editgauge.metrics.judge.metric import Judge
from editgauge.metrics.own import MetricSpecs, digest_own, own_metric, with_defaults
from editgauge.metrics.person.fitting import FittingMetric
from editgauge.metrics.registry import METRICS
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.results.grader import Grade
from editgauge.results.model import ROW_KEYS, Anchor
from editgauge.results.verdict import ACCEPTED, NEEDS_REVIEW, QUALITY, Scale, Verdict, alternatives
from editgauge.suites.model import DerivedAxis, Suite, Task

Precision = Literal["full", "half"]
Kind = Literal["material", "tryon", "edit"]

RESERVED_COLUMNS = (*ROW_KEYS, "status", "overall", "gated")
"""The columns of `scores.csv` that no metric fills."""

_CALIBRATED = {"quality_weights", "scales", "grader", "doubt"}


class Rules(BaseModel):
    """The part of a protocol that is not about one metric or model.

    Attributes:
        kind: The kind of edit, for a judge's rubric, an audit's checks and a probe's faults.
        requires: The columns that every task must have.
        primary: The first of these columns that every task can have ranks the systems.
        overall: The columns whose mean is `overall`. With a `gate` column, `gated` follows.
        quality: The columns that make `quality`. Of `a or b`, the first with a value counts.
        quality_weights: By entry of `quality`, the power to which its score is raised.
        scales: For a column of `quality` that is a user's own, what puts it between 0 and 1.
        grader: For each dimension of `quality` that no metric gives, how its measures make it.
        calibration: Where those came from. It changes no number.
        threshold: The least `quality` that is `accepted`.
        doubt: How near the threshold, in log-odds, a `quality` is marked `needs_review`.
        balance: An axis that the suite must have, with slices of equal size.
        axes: Slice axes to derive from each task's inputs.
        precision: `half` runs the networks in float16, except those that define a metric.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    version: int = Field(ge=1)
    kind: Kind = "edit"
    description: str = ""
    requires: tuple[Literal["source", "mask", "reference", "truth"], ...] = ("source",)
    primary: tuple[str, ...] = Field(min_length=1)
    overall: tuple[str, ...] = ()
    quality: tuple[str, ...] = ()
    quality_weights: dict[str, Annotated[float, Field(gt=0, le=1000)]] = Field(default_factory=dict)
    scales: dict[str, Scale] = Field(default_factory=dict)
    grader: dict[str, Grade] = Field(default_factory=dict)
    calibration: dict[str, str | int | float | dict[str, Any]] = Field(default_factory=dict)
    threshold: float = Field(0.5, gt=0, lt=1)
    doubt: float | None = Field(None, ge=0)
    balance: str | None = None
    axes: tuple[DerivedAxis, ...] = ()
    anchors: tuple[Anchor, ...] = ("identity", "paste", "exemplar")
    precision: Precision = "full"
    resize: Literal["pillow-bicubic"] = RESIZE_FILTER


@dataclass(frozen=True)
class Network:
    """A backbone as it is to be run.

    Attributes:
        fingerprint: Covers everything but the input that decides its features.
    """

    backbone: str
    weights: Weights
    half: bool
    fingerprint: str


@dataclass(frozen=True)
class MetricSet:
    """Metrics that are measured together, and all that their numbers depend on.

    Attributes:
        weights: By backbone, where they are not its default ones.
        overall: The columns whose mean is `overall`.
        own: A user's own metrics, whose scores are never cached.
        judge: Its replies are cached apart, so that it can be added to finished work.
        requested: The metrics that were asked for by name, and so run whether or not they count.
        left_out: The columns that were spared, since they would not count.
    """

    metrics: Mapping[str, Metric]
    weights: Mapping[str, Weights]
    precision: Precision = "full"
    overall: tuple[str, ...] = ()
    own: Mapping[str, Metric] = field(default_factory=dict)
    verdict: Verdict | None = None
    judge: Judge | None = None
    requested: frozenset[str] = frozenset()
    left_out: tuple[str, ...] = ()

    def needed_for(self, task: Task[Any]) -> "MetricSet":
        """Return it without a check of the words, where the task's reference is checked instead."""
        return self._without_fallbacks if task.reference else self

    @cached_property
    def _without_fallbacks(self) -> "MetricSet":
        if not self.verdict:
            return self
        counted = self.verdict.counted({}, saw_reference=False).values()
        firsts = [alternatives([dimension])[0] for dimension in self.verdict.dimensions]
        unused = set(counted) - set(firsts)
        graded = {name: self.verdict.grader[name] for name in unused & set(self.verdict.grader)}
        unused.update(*(grade.measures for grade in graded.values()))
        kept = {
            name: metric
            for name, metric in self.metrics.items()
            if name in self.requested or not unused & {column.name for column in metric.columns}
        }
        gone = (c.name for name, m in self.metrics.items() if name not in kept for c in m.columns)
        return replace(self, metrics=kept, left_out=tuple(gone))

    @cached_property
    def finder(self) -> Finder | None:
        """The metric that finds each task's region."""
        return next((m for m in self.metrics.values() if isinstance(m, Finder)), None)

    @cached_property
    def networks(self) -> Mapping[str, Network]:
        """The networks that its metrics may ask for, by backbone."""
        return self._networks([*self.metrics.values(), *self.own.values()])

    @cached_property
    def digest(self) -> str:
        """Equal for two sets that give the same numbers. A user's own metrics are left out."""
        networks = self._networks(self.metrics.values())
        return digest_data(
            _parameters(self.metrics),
            {name: metric.shipped_digests() for name, metric in self.metrics.items()},
            {
                n: digest_own(m)
                for n, m in self.metrics.items()
                if n not in METRICS.built_in and n in METRICS
            },
            {name: network.fingerprint for name, network in networks.items()},
            self.overall,
            RESIZE_FILTER,
            READER_VERSION,
        )

    def _networks(self, metrics: Collection[Metric]) -> dict[str, Network]:
        networks = {}
        for name, weights in (default_weights(metrics) | dict(self.weights)).items():
            if any(name in metric.backbones for metric in metrics):
                # Canonical FID and LPIPS never run in float16.
                half = self.precision == "half" and not BACKBONES[name].fixed
                fingerprint = BACKBONES[name].fingerprint(weights) + (" half" if half else "")
                if name not in BACKBONES.built_in:
                    fingerprint += fingerprint_code(BACKBONES[name].load)
                networks[name] = Network(name, weights, half, fingerprint)
        return networks


@dataclass(frozen=True)
class Protocol:
    """A protocol with every default filled in, and any metrics of a user's own beside it."""

    rules: Rules
    metrics: Mapping[str, Metric]
    weights: Mapping[str, Weights]
    own: Mapping[str, Metric] = field(default_factory=dict)
    requested: frozenset[str] = frozenset()

    @cached_property
    def measures(self) -> MetricSet:
        """What the engine needs of it."""
        rules = self.rules
        needing = (metric for metric in self.metrics.values() if "reference" in metric.requires)
        of_reference = [column.name for metric in needing for column in metric.columns]
        of_reference += [n for n, g in rules.grader.items() if set(g.measures) <= set(of_reference)]
        verdict = Verdict(
            rules.quality,
            rules.threshold,
            of_reference,
            rules.quality_weights,
            rules.scales,
            rules.grader,
            rules.doubt,
        )
        metrics = {name: metric for name, metric in self.metrics.items() if name != JUDGE}
        judge = self.metrics.get(JUDGE)
        return MetricSet(
            metrics,
            self.weights,
            rules.precision,
            rules.overall,
            self.own,
            verdict if rules.quality else None,
            judge.for_kind(rules.kind) if isinstance(judge, Judge) else None,
            self.requested,
        )

    @cached_property
    def own_digests(self) -> dict[str, str]:
        """For each column of a user's own metrics, what tells one form of it from another."""
        return {c.name: digest_own(metric) for metric in self.own.values() for c in metric.columns}

    @cached_property
    def digest(self) -> str:
        """Equal for two protocols that give the same numbers, whatever they are called."""
        digest = self.measures.digest
        if self.rules.quality:
            digest = digest_data(digest, self.rules.quality, self.rules.threshold)
        if calibrated := self.rules.model_dump(include=_CALIBRATED, exclude_defaults=True):
            digest = digest_data(digest, calibrated)
        if judge := self.measures.judge:
            digest = digest_data(digest, judge.digest)
            digest = digest_data(digest, "only doubtful") if judge.only_doubtful else digest
        return digest_data(digest, self.own_digests) if self.own else digest

    def for_suite(self, suite: Suite) -> Self:
        """Return it with any parameters that the suite brings."""
        metrics, own = (
            {name: metric.for_suite(suite) for name, metric in group.items()}
            for group in (self.metrics, self.own)
        )
        return replace(self, metrics=metrics, own=own)

    def adding(self, specs: MetricSpecs) -> Self:
        """Return it with more metrics: registered ones by name, and a user's own.

        Raises:
            InputError: With the problems of all of them.
        """
        metrics, own, problems = dict(self.metrics), list(self.own.items()), []
        asker = option("metrics", flag="metric")
        specs = [specs] if isinstance(specs, str | Metric) or callable(specs) else specs
        for spec in specs:
            try:
                if isinstance(spec, Judge):
                    metrics[JUDGE] = spec
                elif not isinstance(spec, str) or ":" in spec or spec.endswith(".py"):
                    own.append(own_metric(spec))
                elif spec not in METRICS:
                    problems.append(
                        f"{asker}: no metric is called '{spec}'. {suggest(spec, METRICS)} Name a "
                        "function of your own as file.py:function."
                    )
                elif spec not in metrics:
                    metrics[spec] = with_defaults(METRICS[spec], spec)
            except InputError as error:
                problems += error.problems
        if not any(isinstance(metric, Finder) for metric in metrics.values()):
            parsing = any(isinstance(metric, FittingMetric) for metric in metrics.values())
            metrics |= {"person": METRICS["person"]()} if parsing else {}
        every = [*metrics.values(), *(metric for _, metric in own)]
        names = [*RESERVED_COLUMNS, *(column.name for metric in every for column in metric.columns)]
        verdict = QUALITY.name, ACCEPTED.name, NEEDS_REVIEW.name, *self.rules.grader
        names += verdict if self.rules.quality else ()
        names += [
            name for metric in every if isinstance(metric, SetMetric) for name in metric.names
        ]
        problems += [
            f"{asker}: more than one column is called '{name}'. Rename yours, or leave it out."
            for name in dict.fromkeys(names)
            if names.count(name) > 1
        ]
        problems += [
            f"{asker}: the protocol counts '{name}' in quality, but nothing gives it. Add that "
            "metric of yours."
            for name in self.rules.scales
            if name not in names
        ]
        if isinstance(judge := metrics.get(JUDGE), Judge) and judge.only_doubtful:
            problems += _settling_problems(self.rules)
        if problems:
            raise InputError(*problems)
        weights = default_weights(every) | dict(self.weights)
        requested = self.requested | {spec for spec in specs if isinstance(spec, str)}
        return replace(self, metrics=metrics, weights=weights, own=dict(own), requested=requested)

    def as_data(self) -> dict[str, Any]:
        """Return what a protocol file would hold to give this protocol."""
        unused = set() if self.rules.quality else {"quality", "threshold"}
        unused |= {
            name for name in (*_CALIBRATED, "calibration") if getattr(self.rules, name) == {}
        }
        return {
            **self.rules.model_dump(mode="json", exclude=unused, exclude_none=True),
            "backbones": {name: vars(recorded(weights)) for name, weights in self.weights.items()},
            "metrics": _parameters(self.metrics),
        }


def default_weights(metrics: Iterable[Metric]) -> dict[str, Weights]:
    """Return the default weights of each backbone that the metrics use."""
    used = sorted({name for metric in metrics for name in metric.backbones})
    if unknown := [name for name in used if name not in BACKBONES]:
        raise InputError(
            f"A metric names the backbone '{unknown[0]}', which is not installed. "
            + suggest(unknown[0], BACKBONES)
        )
    return {name: BACKBONES[name].weights for name in used}


def _settling_problems(rules: Rules) -> Iterator[str]:
    asker = option("only_doubtful", flag="judge_doubtful")
    if rules.doubt is None or not rules.quality:
        yield (
            f"{asker}: the {rules.name} protocol marks no verdict as doubtful. Use material, tryon "
            "or edit, or set `doubt` in the protocol file."
        )
    if JUDGE in alternatives(rules.quality):
        yield f"{asker}: the protocol counts the judge in every quality. Leave one of the two out."


def _parameters(metrics: Mapping[str, Metric]) -> dict[str, Any]:
    return {
        name: {"version": metric.version, **metric.model_dump(mode="json")}
        for name, metric in metrics.items()
    }
