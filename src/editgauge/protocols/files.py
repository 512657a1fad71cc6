"""Reading and printing protocols. The built-in ones are files like a user's."""

import re
from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from editgauge.backbones.checkpoints import local_checkpoint
from editgauge.backbones.hub import Weights
from editgauge.backbones.registry import BACKBONES, Backbone, folder_weights
from editgauge.core.errors import InputError, suggest
from editgauge.core.toml import key_problems, read_toml
from editgauge.metrics.base import Metric
from editgauge.metrics.registry import METRICS
from editgauge.protocols.model import Protocol, Rules, default_weights

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("builtin").glob("*.toml"))}


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str
    revision: str | None = None


class _File(Rules):
    metrics: dict[str, dict[str, Any]]
    backbones: dict[str, _Model] = Field(default_factory=dict)


def load_protocol(name: str | PathLike[str]) -> Protocol:
    """Return the built-in protocol of that name, or else the one in that TOML file."""
    path = BUILT_IN.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(
            f"'{name}' is neither a built-in protocol nor a file. {suggest(str(name), BUILT_IN)}"
        )
    return build_protocol(_read(path), path)


def build_protocol(data: Mapping[str, Any], path: Path) -> Protocol:
    """Return the protocol that `data`, which was read from `path`, describes."""
    try:
        file = _File.model_validate(deepcopy(data))
    except ValidationError as error:
        raise InputError(*key_problems(error, f"{path}: ", _File)) from None
    rules = Rules(**file.model_dump(exclude={"metrics", "backbones"}))
    metrics = _build_metrics(file.metrics, path)
    _check_columns(rules, metrics, path)
    return Protocol(rules, metrics, _resolve_weights(file.backbones, metrics, path))


def format_protocol(name: str | PathLike[str]) -> str:
    """Return a protocol as TOML with every parameter spelled out, ready to copy and change."""
    return tomli_w.dumps(load_protocol(name).as_data())


def _read(path: Path) -> dict[str, Any]:
    """Return a file's content, laid over that of the built-in protocol that it `extends`."""
    content = read_toml(path)
    if "extends" not in content:
        return content
    if (name := str(content.pop("extends"))) not in BUILT_IN:
        raise InputError(f"{path}: extends: '{name}' is not built in. {suggest(name, BUILT_IN)}")
    # Other numbers must not pass under the built-in's name.
    return _overlay(_read(BUILT_IN[name]) | {"name": f"{name}+{path.stem}"}, content)


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = base | changes
    for key, change in changes.items():
        if isinstance(change, dict) and isinstance(base.get(key), dict):
            merged[key] = _overlay(base[key], change)
    return merged


def _build_metrics(tables: Mapping[str, dict[str, Any]], path: Path) -> dict[str, Metric]:
    metrics, problems = {}, []
    for name, parameters in tables.items():
        place = f"{path}: metrics.{name}"
        if (kind := METRICS.get(name)) is None:
            problems.append(f"{place}: no such metric. {suggest(name, METRICS)}")
        elif (version := parameters.pop("version", kind.version)) != kind.version:
            problems.append(
                f"{place}: asks for version {version}, but this editgauge computes version "
                f"{kind.version}. Install the release that printed the file."
            )
        else:
            try:
                metrics[name] = kind(**parameters)
            except ValidationError as error:
                problems += key_problems(error, f"{place}.", kind)
    if problems:
        raise InputError(*problems)
    return metrics


def _check_columns(rules: Rules, metrics: Mapping[str, Metric], path: Path) -> None:
    measured = [column.name for metric in metrics.values() for column in metric.columns]
    problems = [
        f"{path}: metrics: more than one gives '{name}'. Keep one of them."
        for name in sorted(set(measured))
        if measured.count(name) > 1
    ]
    derived = ["overall", *(["gated"] if "gate" in measured else [])] if rules.overall else []
    for key, known in (("overall", measured), ("primary", measured + derived)):
        problems += [
            f"{path}: {key}: no metric here gives '{name}'. {suggest(name, known)}"
            for name in getattr(rules, key)
            if name not in known
        ]
    if problems:
        raise InputError(*problems)


def _resolve_weights(
    given: Mapping[str, _Model], metrics: Mapping[str, Metric], path: Path
) -> dict[str, Weights]:
    weights = default_weights(metrics.values())
    for name, entry in given.items():
        place = f"{path}: backbones.{name}"
        if name not in BACKBONES:
            raise InputError(f"{place}: unknown. {suggest(name, BACKBONES)}")
        if name in weights:
            weights[name] = _chosen_weights(entry, BACKBONES[name], path.parent, place)
    return weights


def _chosen_weights(entry: _Model, backbone: Backbone, beside: Path, place: str) -> Weights:
    default, local = backbone.weights, beside / Path(entry.model).expanduser()
    if local.exists():
        local = local.resolve()
        return local_checkpoint(local, default) if backbone.fixed else folder_weights(local)
    if entry.model == default.model and entry.revision in (None, default.revision):
        return default
    if backbone.fixed:
        raise InputError(
            f"{place}: '{entry.model}' is no file or folder, and this metric is defined by one "
            f"set of weights. Name a local copy of {default.model}, or leave the table out."
        )
    # A branch moves, which would leave stale scores in the cache and no record of what ran.
    if not entry.revision or not re.fullmatch(r"[0-9a-f]{40}", entry.revision):
        raise InputError(
            f"{place}: '{entry.model}' is not a folder, and has no commit as its revision. Name a "
            "local folder, or set `revision` to the 40 digits of a commit of the hub's model."
        )
    return Weights(entry.model, entry.revision)
