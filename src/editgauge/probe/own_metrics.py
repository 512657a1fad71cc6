"""Metrics that a user adds to a probe: registered ones by name, and plain functions of arrays."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from editgauge.backbones.registry import BACKBONES
from editgauge.core.column import Column
from editgauge.core.errors import InputError, suggest
from editgauge.core.plugins import load_object
from editgauge.core.types import Image
from editgauge.core.wording import option
from editgauge.metrics.base import Metric, NotMeasurable, Reading
from editgauge.metrics.registry import METRICS
from editgauge.metrics.scene import Scene
from editgauge.metrics.standard.distribution import SetMetric
from editgauge.protocols.model import Protocol
from editgauge.suites.model import Suite

MetricSpec = str | Callable[..., Any]

_ARRAYS = ("source", "mask", "reference", "truth")
_INPUTS = ("output", *_ARRAYS, "instruction", "label")
_TOTALS = ("overall", "gated")


@dataclass(frozen=True)
class Function:
    """A user's function. It is never cached, since nothing says when its code has changed.

    Attributes:
        inputs: The parameters that it is given, each with whether it can do without.
    """

    column: Column
    call: Callable[..., Any]
    inputs: dict[str, bool]

    def __call__(self, scene: Scene, output: Image) -> Reading:
        """Score one edit. The function gets copies, so it may write to them."""
        name, task = self.column.name, scene.task
        arguments: dict[str, object] = {}
        for key, optional in self.inputs.items():
            if key == "output":
                arguments[key] = output.copy()
            elif task.has(key):
                arguments[key] = (
                    getattr(scene, key).copy() if key in _ARRAYS else getattr(task, key)
                )
            elif not optional:
                return Reading(notes={name: f"the task has no {key}"})
        try:
            answer = self.call(**arguments)
        except NotMeasurable as reason:
            return Reading(notes={name: str(reason)})
        except Exception as error:
            raise InputError(
                f"{option('metrics', flag='metric')} {name}: failed on task '{task.id}' with "
                f"{error!r}. Fix it, or have it return None where it has no answer."
            ) from error
        value = math.nan if answer is None else _as_number(answer, name)
        if not math.isfinite(value):
            return Reading(notes={name: f"it returned {answer}"})
        return Reading({name: value})


def add_metrics(
    protocol: Protocol, specs: Sequence[MetricSpec], suite: Suite
) -> tuple[Protocol, list[Function]]:
    """Return the protocol with the named metrics added, and the functions.

    The Fréchet distance is added wherever its network is loaded anyway.

    Raises:
        InputError: With the faults of all of them.
    """
    metrics, functions = dict(protocol.metrics), []
    faults: list[str] = []
    if "dinov2" in protocol.weights and not any(isinstance(m, SetMetric) for m in metrics.values()):
        specs = ["frechet_dinov2", *specs]
    for spec in specs:
        try:
            if not isinstance(spec, str):
                functions.append(_function(spec, getattr(spec, "__name__", type(spec).__name__)))
            elif ":" in spec or spec.endswith(".py"):
                found = load_object(spec, beside=Path())
                functions.append(_function(found, spec.rpartition(":")[2]))
            elif spec not in metrics:
                metrics[spec] = _registered(spec).for_suite(suite)
        except InputError as error:
            faults += error.faults
    names = [*_TOTALS, *(function.column.name for function in functions)]
    for metric in metrics.values():
        names += metric.names if isinstance(metric, SetMetric) else [c.name for c in metric.columns]
    faults += [
        f"{option('metrics', flag='metric')}: more than one metric is called '{name}'. Rename "
        "yours, or leave it out."
        for name in dict.fromkeys(names)
        if names.count(name) > 1
    ]
    if faults:
        raise InputError(*faults)
    used = sorted({name for metric in metrics.values() for name in metric.backbones})
    weights = {name: protocol.weights.get(name, BACKBONES[name].weights) for name in used}
    return replace(protocol, metrics=metrics, weights=weights), functions


def _registered(name: str) -> Metric:
    if (kind := METRICS.get(name)) is None:
        raise InputError(
            f"{option('metrics', flag='metric')}: no metric is called '{name}'. "
            f"{suggest(name, METRICS)} Name a function of your own as file.py:function."
        )
    try:
        return kind()
    except ValidationError:
        raise InputError(
            f"{option('metrics', flag='metric')} {name}: has parameters without defaults. Set "
            "them in a protocol file."
        ) from None


def _function(call: Any, name: str) -> Function:
    example = f"Write it as `def {name}(output, source, mask): ...`, returning a number."
    if isinstance(call, type) or not callable(call):
        raise InputError(f"{option('metrics', flag='metric')} {name}: is not a function. {example}")
    try:
        parameters = inspect.signature(call).parameters.values()
    except ValueError:
        raise InputError(
            f"{option('metrics', flag='metric')} {name}: its parameters cannot be read. {example}"
        ) from None
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    inputs = {p.name: p.default is not p.empty for p in named if p.name in _INPUTS}
    faults = [
        f"{option('metrics', flag='metric')} {name}: nothing can be passed as '{p.name}'. "
        f"{suggest(p.name, _INPUTS)}"
        for p in named
        if p.name not in _INPUTS and p.default is p.empty
    ]
    if "output" not in inputs:
        faults.append(
            f"{option('metrics', flag='metric')} {name}: has no parameter called 'output'. "
            f"{example}"
        )
    if faults:
        raise InputError(*faults)
    direction = bool(getattr(call, "higher_is_better", True))
    return Function(
        Column(name=name, low=None, high=None, higher_is_better=direction), call, inputs
    )


def _as_number(answer: Any, name: str) -> float:
    # Arrays and tensors of one element have `item`; text that spells a number is a mistake.
    if hasattr(answer, "item") and math.prod(np.shape(answer)) == 1:
        answer = answer.item()
    if not isinstance(answer, int | float):
        raise InputError(
            f"{option('metrics', flag='metric')} {name}: returned a {type(answer).__name__}. "
            "Return one number per image."
        )
    return float(answer)
