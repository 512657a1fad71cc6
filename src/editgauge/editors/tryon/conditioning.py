"""Extra input channels through which Flux Fill reads a structural map."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from editgauge.core.errors import InputError
from editgauge.core.types import Image
from editgauge.editors.tryon.adapter import Control, ControlKind


class Conditioning(nn.Module):
    """The columns that would widen the transformer's `x_embedder` by a map's packed latent.

    They start at zero. Their product is added to the layer's output, which equals widening it
    but leaves the checkpoint's own arithmetic, and so every bit of an untrained output, alone.

    Attributes:
        weight: The only parameter, in float32, shaped as `Control.weight`.
    """

    def __init__(self, transformer: Any, kind: ControlKind) -> None:
        super().__init__()
        self.kind: ControlKind = kind
        self.weight = nn.Parameter(
            torch.zeros(transformer.x_embedder.out_features, transformer.out_channels)
        )

    @classmethod
    def trained(cls, transformer: Any, control: Control, *, scale: float = 1.0) -> "Conditioning":
        """Take the columns of an adapter.

        Raises:
            InputError: They are for a transformer of another width.
        """
        module = cls(transformer, control.kind)
        if control.weight.shape != module.weight.shape:
            raise InputError(
                f"The adapter's {control.kind} columns for x_embedder are "
                f"{tuple(control.weight.shape)}, but this model takes "
                f"{tuple(module.weight.shape)}. Use the model that it was trained on."
            )
        module.load_state_dict({"weight": scale * control.weight.float()})
        return module

    def control(self) -> Control:
        """Return a copy of the columns, to be saved with an adapter."""
        return Control(self.kind, self.weight.detach().to("cpu", copy=True))

    def forward(self, latents: Tensor) -> Tensor:
        """Return what the map adds to each token."""
        return functional.linear(latents, self.weight.to(latents))

    @contextmanager
    def feeding(self, transformer: Any, latents: Tensor) -> Iterator[None]:
        """Give each call of the transformer in this block the maps from `encode_map`."""

        def add(_layer: nn.Module, _inputs: Any, tokens: Tensor) -> Tensor:
            added: Tensor = self(latents.to(tokens))
            return tokens + added

        with transformer.x_embedder.register_forward_hook(add):
            yield


@torch.no_grad()
def encode_map(vae: Any, picture: Image, device: str | torch.device | None = None) -> Tensor:
    """Return a canvas's map as packed tokens, 1 × tokens × 64.

    It takes the latent's mean: a sample would use up random numbers, and so move the noise.

    Args:
        vae: The pipeline's.
        picture: `Canvas.map`.
        device: Where the VAE runs, if it is offloaded.
    """
    pixels = torch.tensor(picture).permute(2, 0, 1)[None] / 127.5 - 1
    latent = vae.encode(pixels.to(device or vae.device, vae.dtype)).latent_dist.mode()
    latent = (latent - vae.config.shift_factor) * vae.config.scaling_factor
    return functional.pixel_unshuffle(latent, 2).flatten(2).transpose(1, 2)
