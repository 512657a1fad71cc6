"""An adapter in memory: low-rank updates, and perhaps the input columns of a structural map."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from torch import Tensor

ControlKind = Literal["pose", "depth", "edges"]


@dataclass(frozen=True, eq=False)
class LowRank:
    """One linear layer's update: (alpha / rank) · up · down.

    Attributes:
        down: rank × inputs; LoRA's A.
        up: outputs × rank; LoRA's B.
    """

    down: "Tensor"
    up: "Tensor"
    alpha: float

    @property
    def rank(self) -> int:
        """The width of its factors."""
        return len(self.down)

    def update(self) -> "Tensor":
        """Return what is added to the layer's weight, in float64."""
        return self.alpha / self.rank * (self.up.double() @ self.down.double())


@dataclass(frozen=True, eq=False)
class Control:
    """The extra columns of the transformer's input layer, which read a map's packed latent.

    Attributes:
        weight: The transformer's width × 64. All zeros until it is trained.
    """

    kind: ControlKind
    weight: "Tensor"


@dataclass(frozen=True, eq=False)
class Adapter:
    """What training makes, merging combines, and the pipeline applies.

    Attributes:
        layers: By the module's name in diffusers' transformer, such as
            `transformer_blocks.0.attn.to_q`.
        origin: How it was trained or merged, as JSON values.
        alpha_is_assumed: Its file gave none for some layer, so the rank was taken.
    """

    layers: Mapping[str, LowRank]
    control: Control | None = None
    origin: Mapping[str, Any] = field(default_factory=dict)
    alpha_is_assumed: bool = False
