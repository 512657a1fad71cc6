"""DINOv2: patch tokens of whole frames, and one embedding per image."""

from collections.abc import Sequence
from functools import lru_cache, partial
from math import isqrt
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from editgauge.backends.backbones.batching import upload
from editgauge.backends.backbones.depth_head import predict_depth
from editgauge.backends.backbones.hub import Weights, explaining_load, fetch, read_config
from editgauge.backends.backbones.vit import Block, Layer, Tensors
from editgauge.core.types import Floats, Image

TAPPED_LAYERS = (3, 6, 9, 12)
APPEARANCE_LAYERS = (3,)
_MEAN = (0.485, 0.456, 0.406)
_STD = (0.229, 0.224, 0.225)
_DEFAULTS: dict[str, Any] = {
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-6,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "patch_size": 14,
    "qkv_bias": True,
    "use_swiglu_ffn": False,
}


class Dinov2:
    """Features `depth`, `tokens`, `appearance`, `texture` and `embedding`."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._device = device
        folder = fetch(weights)
        with explaining_load(folder, weights):
            config = _DEFAULTS | read_config(folder, "dinov2")
            self._patch: int = config["patch_size"]
            tensors = Tensors.open(folder, device, having="embeddings.cls_token")
            self._embed = tensors.patch_embedding("embeddings.patch_embeddings.projection")
            self._class_token = tensors["embeddings.cls_token"]
            positions = tensors["embeddings.position_embeddings"]
            self._blocks = [
                _block(tensors / f"encoder.layer.{number}", config)
                for number in range(config["num_hidden_layers"])
            ]
            self._positions_for = lru_cache(maxsize=8)(partial(_stretched, positions))
            self._last_norm = tensors.norm("layernorm", config["layer_norm_eps"])
            # One patch, so that a tensor of the wrong shape fails here.
            self.embedding([np.zeros((self._patch, self._patch, 3), np.uint8)])

    @torch.inference_mode()
    def hidden_states(self, frames: Sequence[Image], layers: Sequence[int]) -> list[torch.Tensor]:
        """Return the tokens (class token first) after each of `layers`, and run none past them."""
        pixels = upload(frames, self._device).float() / 255
        pixels = (pixels - pixels.new_tensor(_MEAN)) / pixels.new_tensor(_STD)
        patches = self._embed(pixels.permute(0, 3, 1, 2))
        hidden = torch.cat([self._class_token.expand(len(frames), -1, -1), patches], dim=1)
        hidden = hidden + self._positions_for(*self._grid(frames))
        states = []
        for number, block in enumerate(self._blocks[: max(layers)], start=1):
            hidden = block(hidden)
            if number in layers:
                states.append(hidden)
        return states

    @torch.inference_mode()
    def patch_tokens(
        self, frames: Sequence[Image], layers: Sequence[int] = TAPPED_LAYERS
    ) -> torch.Tensor:
        """Return B×rows×columns×channels: each layer's standardised tokens, side by side."""
        states = self.hidden_states(frames, layers)
        tokens = [functional.layer_norm(state[:, 1:], state.shape[-1:]) for state in states]
        return torch.cat(tokens, dim=-1).view(len(frames), *self._grid(frames), -1)

    @torch.inference_mode()
    def depth(self, frames: Sequence[Image]) -> Floats:
        """Return relative inverse depth, up to scale and shift, of frames from `frame_pixels`."""
        return predict_depth(self.patch_tokens(frames)).cpu().numpy()

    def tokens(self, frames: Sequence[Image]) -> Floats:
        """Return `patch_tokens`, for metrics that read several things from one pass."""
        return self.patch_tokens(frames).half().cpu().numpy()

    def appearance(self, frames: Sequence[Image]) -> Floats:
        """Return early patch tokens, which still describe local colour and texture."""
        return self.patch_tokens(frames, APPEARANCE_LAYERS).half().cpu().numpy()

    @torch.inference_mode()
    def texture(self, images: Sequence[Image]) -> Floats:
        """Return unit rows: the mean patch token of each tapped layer, then the class token."""
        states = self.hidden_states(images, TAPPED_LAYERS)
        states = [functional.layer_norm(state, state.shape[-1:]) for state in states[:-1]] + [
            self._last_norm(states[-1])
        ]
        rows = [state[:, 1:].mean(dim=1) for state in states] + [states[-1][:, 0]]
        return functional.normalize(torch.stack(rows, dim=1), dim=-1).cpu().numpy()

    @torch.inference_mode()
    def embedding(self, images: Sequence[Image]) -> Floats:
        """Return the last class token, as Fréchet distances on DINOv2 use it."""
        [state] = self.hidden_states(images, [len(self._blocks)])
        return self._last_norm(state[:, 0]).cpu().numpy()

    def _grid(self, frames: Sequence[Image]) -> tuple[int, int]:
        height, width = frames[0].shape[:2]
        return height // self._patch, width // self._patch


def _stretched(positions: torch.Tensor, rows: int, columns: int) -> torch.Tensor:
    """Stretch the square of positions that the network was trained with."""
    of_class, learnt = positions[:, :1], positions[:, 1:]
    square = learnt.mT.unflatten(2, (isqrt(learnt.shape[1]), -1))
    stretched = functional.interpolate(square, (rows, columns), mode="bicubic")
    return torch.cat([of_class, stretched.flatten(2).mT], dim=1)


def _block(tensors: Tensors, config: dict[str, Any]) -> Block:
    names = (f"attention.attention.{name}" for name in ("query", "key", "value"))
    scale, is_gated = tensors["layer_scale2.lambda1"], config["use_swiglu_ffn"]
    return Block(
        tensors.norm("norm1", config["layer_norm_eps"]),
        tensors.linear(*names, biased=config["qkv_bias"]),
        config["num_attention_heads"],
        tensors.linear("attention.output.dense", scale=tensors["layer_scale1.lambda1"]),
        tensors.norm("norm2", config["layer_norm_eps"]),
        _swiglu(tensors, scale) if is_gated else tensors.mlp("mlp", config["hidden_act"], scale),
    )


def _swiglu(tensors: Tensors, scale: torch.Tensor) -> Layer:
    """Return the MLP of the largest DINOv2."""
    fc1, fc2 = tensors.linear("mlp.weights_in"), tensors.linear("mlp.weights_out", scale=scale)

    def mlp(x: torch.Tensor) -> torch.Tensor:
        gate, value = fc1(x).chunk(2, dim=-1)
        return fc2(functional.silu(gate) * value)

    return mlp
