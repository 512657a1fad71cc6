"""DINOv2: patch tokens of whole frames, and one embedding per image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from editgauge.backbones.hub import DINOV2_SMALL, Weights, load_strictly
from editgauge.core.resize import resize_image, size_for_area
from editgauge.core.types import Image

PATCH = 14
FRAME_PATCHES = 432
TAPPED_LAYERS = (3, 6, 9, 12)
_MEAN = (0.485, 0.456, 0.406)
_STD = (0.229, 0.224, 0.225)


def load_model(device: str, weights: Weights = DINOV2_SMALL) -> Any:
    """Load the network for inference."""
    from transformers import Dinov2Model

    return load_strictly(Dinov2Model, weights, device)


def frame_pixels(image: Image) -> Image:
    """Resize a whole frame to the network's budget. Nothing is cropped, so edges are seen."""
    height, width = image.shape[:2]
    return resize_image(image, *size_for_area(height, width, FRAME_PATCHES * PATCH**2, PATCH))


@torch.inference_mode()
def hidden_states(model: Any, frames: Sequence[Image], layers: Sequence[int]) -> list[torch.Tensor]:
    """Return the tokens (class token first) after each of `layers`, running no layer past them."""
    pixels = torch.from_numpy(np.stack(frames)).to(model.device).float() / 255
    pixels = (pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_STD)
    hidden = model.embeddings(pixels.permute(0, 3, 1, 2))
    states = []
    for number, layer in enumerate(model.encoder.layer[: max(layers)], start=1):
        hidden = layer(hidden)
        if number in layers:
            states.append(hidden)
    return states


@torch.inference_mode()
def patch_tokens(
    model: Any, frames: Sequence[Image], layers: Sequence[int] = TAPPED_LAYERS
) -> torch.Tensor:
    """Return B×rows×columns×channels: each layer's standardised tokens, side by side."""
    height, width = frames[0].shape[:2]
    states = hidden_states(model, frames, layers)
    tokens = [functional.layer_norm(state[:, 1:], state.shape[-1:]) for state in states]
    return torch.cat(tokens, dim=-1).unflatten(1, (height // PATCH, width // PATCH))
