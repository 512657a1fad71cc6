"""DINOv2: patch tokens of whole frames, and one embedding per image."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from editgauge.backbones.depth_head import predict_depth
from editgauge.backbones.frames import PATCH
from editgauge.backbones.hub import DINOV2_SMALL, Weights, load_strictly
from editgauge.backbones.passes import upload
from editgauge.core.types import Floats, Image

TAPPED_LAYERS = (3, 6, 9, 12)
APPEARANCE_LAYERS = (3,)
_MEAN = (0.485, 0.456, 0.406)
_STD = (0.229, 0.224, 0.225)


def load_model(device: str, weights: Weights = DINOV2_SMALL) -> Any:
    """Load the network for inference."""
    from transformers import Dinov2Model

    return load_strictly(Dinov2Model, weights, device)


@torch.inference_mode()
def hidden_states(model: Any, frames: Sequence[Image], layers: Sequence[int]) -> list[torch.Tensor]:
    """Return the tokens (class token first) after each of `layers`, running no layer past them."""
    pixels = upload(frames, model.device).float() / 255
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
    return torch.cat(tokens, dim=-1).view(len(frames), height // PATCH, width // PATCH, -1)


class Dinov2:
    """Features `depth`, `appearance`, `texture` and `embedding`."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._model = load_model(device, weights)

    @torch.inference_mode()
    def depth(self, frames: Sequence[Image]) -> Floats:
        """Return relative inverse depth, up to scale and shift, of frames from `frame_pixels`."""
        return predict_depth(patch_tokens(self._model, frames)).cpu().numpy()

    def appearance(self, frames: Sequence[Image]) -> Floats:
        """Return early patch tokens, which still describe local colour and texture."""
        return patch_tokens(self._model, frames, APPEARANCE_LAYERS).half().cpu().numpy()

    @torch.inference_mode()
    def texture(self, images: Sequence[Image]) -> Floats:
        """Return unit rows: the mean patch token of each tapped layer, then the class token."""
        states = hidden_states(self._model, images, TAPPED_LAYERS)
        states = [functional.layer_norm(state, state.shape[-1:]) for state in states[:-1]] + [
            self._model.layernorm(states[-1])
        ]
        rows = [state[:, 1:].mean(dim=1) for state in states] + [states[-1][:, 0]]
        return functional.normalize(torch.stack(rows, dim=1), dim=-1).cpu().numpy()

    @torch.inference_mode()
    def embedding(self, images: Sequence[Image]) -> Floats:
        """Return the last class token, as Fréchet distances on DINOv2 use it."""
        [state] = hidden_states(self._model, images, [len(self._model.encoder.layer)])
        return np.asarray(self._model.layernorm(state[:, 0]).cpu().numpy())
