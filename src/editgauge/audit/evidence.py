"""Which measurements each kind of task gets, and taking them through the scoring loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from editgauge.audit.mask_evidence import Outline, Pieces, Variety
from editgauge.audit.target_evidence import (
    GarmentLikeness,
    GarmentName,
    MaterialLikeness,
    MaterialName,
)
from editgauge.audit.truth_evidence import Change, Shape
from editgauge.backbones.registry import BACKBONES
from editgauge.cache.store import Cache
from editgauge.engine.loop import Scorer
from editgauge.metrics.base import Metric, NotMeasurable, Reading
from editgauge.metrics.material.classifier import DEFAULT_FAMILIES
from editgauge.metrics.material.correctness import Material
from editgauge.metrics.tryon.correctness import GarmentMatch
from editgauge.protocols.model import Protocol, Rules
from editgauge.scoring.jobs import Job
from editgauge.suites.model import Suite, Task

Kind = Literal["material", "tryon", "edit"]

# A try-on's mask is loose on purpose, and any other edit's may mark where nothing is yet.
_MEASURES: dict[Kind, tuple[Metric, ...]] = {
    "material": (
        *(Pieces(), Outline(), Variety()),
        *(MaterialName(), MaterialLikeness(), Change(), Shape()),
    ),
    "tryon": (Pieces(), GarmentName(), GarmentLikeness(), Change()),
    "edit": (Pieces(), Change()),
}
_BATCH_SIZE = 8


@dataclass(frozen=True)
class Evidence:
    """What is known of one task whose files can be read."""

    task: Task
    kind: Kind
    reading: Reading

    def has(self, measure: str) -> bool:
        """Tell whether a measure, named by its column, was taken."""
        return self._why_not(measure) is None

    def of(self, measure: str) -> dict[str, float]:
        """Return the task's measurements, which include those of this measure.

        Raises:
            NotMeasurable: With the reason why it was not taken.
        """
        if reason := self._why_not(measure):
            raise NotMeasurable(reason)
        return self.reading.scores

    def _why_not(self, measure: str) -> str | None:
        if all(metric.columns[0].name != measure for metric in _MEASURES[self.kind]):
            return f"it does not apply to {self.kind} tasks"
        return self.reading.notes.get(measure) if self.task.source else "the task has no source"


def kind_of(task: Task, suite: Suite, protocol: Protocol | None) -> Kind:
    """Tell what a task asks for: from the protocol's metrics or, with none, from its label."""
    if protocol is None:
        materials = (suite.families or DEFAULT_FAMILIES).values()
        return "material" if any(task.label in labels for labels in materials) else "edit"
    if any(isinstance(metric, Material) for metric in protocol.metrics.values()):
        return "material"
    if any(isinstance(metric, GarmentMatch) for metric in protocol.metrics.values()):
        return "tryon"
    return "edit"


def gather(
    suite: Suite, tasks: Sequence[Task], protocol: Protocol | None, cache: Cache, device: str
) -> Iterator[Evidence]:
    """Yield each task's evidence, in no set order. It is cached as scores are."""
    for kind in _MEASURES:
        alike = [task for task in tasks if kind_of(task, suite, protocol) == kind]
        yield from (Evidence(task, kind, Reading()) for task in alike if not task.source)
        measures = _as_protocol(kind, suite, protocol)
        scorer = Scorer(suite, measures, cache, device=device, batch_size=_BATCH_SIZE)
        jobs = (Job(task, "identity", anchor=True) for task in alike if task.source)
        yield from (Evidence(done.job.task, kind, done.reading) for done in scorer.score(jobs))


def _as_protocol(kind: Kind, suite: Suite, chosen: Protocol | None) -> Protocol:
    metrics = {type(metric).__name__: metric.for_suite(suite) for metric in _MEASURES[kind]}
    # The user's protocol may name local copies of the networks.
    own = chosen.weights if chosen else {}
    used = {name for metric in metrics.values() for name in metric.backbones}
    weights = {name: own.get(name, BACKBONES[name].weights) for name in sorted(used)}
    return Protocol(Rules(name="audit", version=1, primary=("pieces",)), metrics, weights)
