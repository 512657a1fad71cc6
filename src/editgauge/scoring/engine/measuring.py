"""One metric on one output: asking for its features, and checking what it returns."""

import math
from numbers import Real
from typing import Any

import numpy as np

from editgauge.core.column import Column
from editgauge.core.errors import InputError, suggest
from editgauge.metrics.alignment.aligned import AlignedMetric, aligned
from editgauge.metrics.base import Case, CaseView, Metric, Need, NotMeasurable, Reading, TextNeed
from editgauge.metrics.protocols.model import MetricSet, Network
from editgauge.metrics.scene import Scene
from editgauge.scoring.engine.features import Answers, FeatureStore, Request

_ROUNDING = 1e-5  # By which single precision may overshoot a column's range.


class Measurement:
    """Holds a metric's `requests` until they are answered."""

    def __init__(self, metric: Metric, case: Case, among: MetricSet, store: FeatureStore) -> None:
        self._metric, self._case, self._among, self._store = metric, case, among, store
        self._reason: str | None = None
        self.requests: dict[str, Request] = {}
        try:
            if absent := [c for c in metric.requires if not case.scene.task.has(c)]:
                raise NotMeasurable(f"the task has no {absent[0]}")
            if isinstance(metric, AlignedMetric):
                self._case = aligned(case)
            needs = metric.needs(case.scene)
            self.requests = {name: self._ask(need) for name, need in needs.items()}
        except NotMeasurable as reason:
            self._reason = str(reason)

    def follow_up(self, answers: Answers) -> list[Request]:
        """Return the requests that depend on the answers to the first ones."""
        if self._reason is not None:
            return []
        features = {name: answers[request.key] for name, request in self.requests.items()}
        needs = self._metric.later_needs(self._case, features)
        later = {name: self._ask(need) for name, need in needs.items()}
        self.requests |= later
        return list(later.values())

    def take(self, answers: Answers) -> Reading:
        """Return a reading in which every column has a plain number in its range, or a reason."""
        try:
            if self._reason is not None:
                raise NotMeasurable(self._reason)
            features = {name: answers[request.key] for name, request in self.requests.items()}
            return _checked(self._metric, self._metric.measure(self._case, features))
        except NotMeasurable as reason:
            return Reading(notes={column.name: str(reason) for column in self._metric.columns})

    def _ask(self, need: Need | TextNeed) -> Request:
        case, among, store = self._case, self._among, self._store
        if (network := among.networks.get(need.backbone)) is None:
            raise InputError(
                f"{type(self._metric).__name__}: needs the backbone '{need.backbone}'. Name it in "
                "the metric's `backbones`."
            )
        if isinstance(need, TextNeed) or need.of != "output":
            return case.scene.once(ask_of_task, need, network, store)
        return case.once(_ask_of_output, need, network, store)


def _ask_of_output(case: Case, need: Need, network: Network, store: FeatureStore) -> Request:
    if isinstance(need.view, CaseView):
        view = need.view.of_case(case)
    else:
        view = need.view(case.scene, case.output)
    return store.request(network, need.feature, view, shared=False)


def ask_of_task(
    scene: Scene, need: Need | TextNeed, network: Network, store: FeatureStore
) -> Request:
    """Return the request for a need that every output of a task shares."""
    if isinstance(need, TextNeed):
        return store.request(network, "text", need.texts, shared=True)
    view = need.view(scene, getattr(scene, need.of))
    return store.request(network, need.feature, view, shared=True)


def _checked(metric: Metric, reading: object) -> Reading:
    name = type(metric).__name__
    if not isinstance(reading, Reading):
        raise InputError(
            f"{name}.measure: returned a {type(reading).__name__}. Return a Reading, as in "
            'Reading({"column": value}).'
        )
    columns = {column.name: column for column in metric.columns}
    checked = Reading(notes={key: str(text) for key, text in reading.notes.items()})
    checked.maps = reading.maps
    checked.vectors = {key: list(map(float, vector)) for key, vector in reading.vectors.items()}
    for column in columns.values():
        if column.name in reading.scores:
            given = reading.scores[column.name]
            if math.isfinite(value := _number(given, column)):
                checked.scores[column.name] = _in_range(value, column)
            else:
                checked.notes.setdefault(column.name, f"it returned {given}")
        elif column.name not in reading.notes:
            # An extra key does no harm by itself, but beside an empty column it is a misspelling.
            if stray := sorted(map(str, reading.scores.keys() - columns)):
                raise InputError(
                    f"{name}.measure: returned '{stray[0]}', which is none of its columns. "
                    + suggest(stray[0], columns)
                )
            checked.notes[column.name] = "the metric gave no value"
    return checked


def _number(given: Any, column: Column) -> float:
    if given is None:
        return math.nan
    # Arrays and tensors of one element have `item`; text that spells a number is a mistake.
    value = given.item() if hasattr(given, "item") and math.prod(np.shape(given)) == 1 else given
    if not isinstance(value, Real):
        raise InputError(
            f"{column.name}: the metric returned a {type(value).__name__}. Return one number per "
            "image."
        )
    return float(value)


def _in_range(value: float, column: Column) -> float:
    low = -math.inf if column.low is None else column.low
    high = math.inf if column.high is None else column.high
    if not low - _ROUNDING <= value <= high + _ROUNDING:
        raise InputError(
            f"{column.name}: the metric returned {value:g}, outside the column's range of {low:g} "
            f"to {high:g}, which would give wrong intervals. Set `low` and `high` in its Column; "
            "None is no bound."
        )
    return min(max(value, low), high)
