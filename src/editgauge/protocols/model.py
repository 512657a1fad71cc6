"""A protocol: versioned data that says which metrics run, with which parameters and weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from editgauge.backbones.hub import Weights
from editgauge.backbones.registry import BACKBONES
from editgauge.core.digests import digest_data
from editgauge.images.masks import MASK_READER_VERSION
from editgauge.images.resize import RESIZE_FILTER
from editgauge.metrics.base import Metric
from editgauge.runs.model import Anchor
from editgauge.suites.model import DerivedAxis

Precision = Literal["full", "half"]


class Rules(BaseModel):
    """The part of a protocol that is not about one metric or model.

    Attributes:
        requires: The columns that every task must have.
        primary: The first of these columns that every task can have ranks the systems.
        overall: The columns whose mean is `overall`. With a `gate` column, `gated` follows.
        balance: An axis that the suite must have, with slices of equal size.
        axes: Slice axes to derive from each task's inputs.
        precision: `half` runs the networks in float16, except those that define a metric.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    version: int = Field(ge=1)
    description: str = ""
    requires: tuple[Literal["source", "mask", "reference", "truth"], ...] = ("source",)
    primary: tuple[str, ...] = Field(min_length=1)
    overall: tuple[str, ...] = ()
    balance: str | None = None
    axes: tuple[DerivedAxis, ...] = ()
    anchors: tuple[Anchor, ...] = ("identity", "paste", "exemplar")
    precision: Precision = "full"
    resize: Literal["pillow-bicubic"] = RESIZE_FILTER


@dataclass(frozen=True)
class Protocol:
    """A protocol with every default filled in."""

    rules: Rules
    metrics: Mapping[str, Metric]
    weights: Mapping[str, Weights]

    def as_data(self) -> dict[str, Any]:
        """Return what a protocol file would hold to give this protocol."""
        return {
            **self.rules.model_dump(mode="json", exclude_none=True),
            "backbones": {name: vars(weights) for name, weights in self.weights.items()},
            "metrics": {
                name: {"version": metric.version, **metric.model_dump(mode="json")}
                for name, metric in self.metrics.items()
            },
        }

    @cached_property
    def fingerprints(self) -> Mapping[str, str]:
        """What identifies each backbone's features."""
        return {
            name: BACKBONES[name].fingerprint(weights) + (" half" if self.is_half(name) else "")
            for name, weights in self.weights.items()
        }

    def is_half(self, backbone: str) -> bool:
        """Tell whether a network runs in float16. Canonical FID and LPIPS never do."""
        return self.rules.precision == "half" and not BACKBONES[backbone].fixed

    @cached_property
    def digest(self) -> str:
        """Equal for two protocols that give the same numbers, whatever they are called."""
        shipped = {name: metric.shipped_digests() for name, metric in self.metrics.items()}
        return digest_data(
            self.as_data()["metrics"],
            shipped,
            self.fingerprints,
            self.rules.overall,
            self.rules.resize,
            MASK_READER_VERSION,
        )
