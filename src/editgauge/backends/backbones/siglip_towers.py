"""SigLIP's two towers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from editgauge.backends.backbones.hub import Weights, explaining_load, fetch, read_config
from editgauge.backends.backbones.vit import Block, Layer, Linear, Tensors, attend

# Published configurations leave out whatever is as in the base model.
_BASE = {
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "layer_norm_eps": 1e-6,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "patch_size": 16,
}


@contextmanager
def _opening(
    weights: Weights, device: str, tower: str, last_norm: str
) -> Iterator[tuple[Tensors, dict[str, Any], Layer]]:
    """Yield a tower's tensors, its settings, and its blocks with their final normalisation."""
    folder = fetch(weights)
    with explaining_load(folder, weights):
        saved = read_config(folder, "siglip", f"siglip_{tower}_model")
        config: dict[str, Any] = _BASE | saved.get(f"{tower}_config", saved)
        tensors = Tensors.open(folder, device, having=f"{last_norm}.weight")
        numbers = range(config["num_hidden_layers"])
        layers: list[Layer] = [_block(tensors / f"encoder.layers.{n}", config) for n in numbers]
        layers.append(tensors.norm(last_norm, config["layer_norm_eps"]))
        yield tensors, config, lambda tokens: reduce(lambda x, layer: layer(x), layers, tokens)


class VisionTower:
    """Turns squares of `side` pixels into a token per `patch`, and pools any choice of those."""

    def __init__(self, weights: Weights, device: str) -> None:
        with _opening(weights, device, "vision", "post_layernorm") as (tensors, config, encode):
            self.side: int = config["image_size"]
            self.patch: int = config["patch_size"]
            self._encode, self._heads = encode, config["num_attention_heads"]
            self._embed = tensors.patch_embedding("embeddings.patch_embedding")
            self._positions = tensors["embeddings.position_embedding.weight"].view(
                (self.side // self.patch) ** 2, -1
            )
            head = tensors / "head"
            weight, bias = head["attention.in_proj_weight"], head["attention.in_proj_bias"]
            width = weight.shape[1]
            self._query = Linear(weight[:width], bias[:width])(head["probe"])
            self._keys_and_values = Linear(weight[width:], bias[width:])
            self._output = head.linear("attention.out_proj")
            self._head_norm = head.norm("layernorm", config["layer_norm_eps"])
            self._head_mlp = head.mlp("mlp", config["hidden_act"])
            # One patch, so that a tensor of the wrong shape fails here.
            patch = self._embed(self._query.new_zeros(1, 3, self.patch, self.patch))
            self.pool(self._encode(patch + self._positions[0]), None)

    def tokens(self, pixels: Tensor) -> Tensor:
        """Map B×3×side×side pixels, from −1 to 1, to B×patches×channels."""
        return self._encode(self._embed(pixels) + self._positions)

    def pool(self, tokens: Tensor, *choices: Tensor | None) -> Tensor:
        """Return B×choices×channels. A choice marks tokens (B×patches), or is None for all."""
        key, value = self._keys_and_values(tokens).chunk(2, dim=-1)
        query = self._query.expand(len(tokens), -1, -1)
        mixed = [attend(query, key, value, self._heads, chosen) for chosen in choices]
        pooled = self._output(torch.cat(mixed, dim=1))
        return pooled + self._head_mlp(self._head_norm(pooled))


class TextTower:
    """Embeds rows of token ids. Only the rows that they name are read of the vocabulary."""

    def __init__(self, weights: Weights, device: str) -> None:
        with _opening(weights, device, "text", "final_layer_norm") as (tensors, _, self._encode):
            self._positions = tensors["embeddings.position_embedding.weight"]
            self._head = tensors.linear("head")
            # From a mapping of its own, which does not keep the other layers' pages in memory.
            again = Tensors.open(fetch(weights), device, having="final_layer_norm.weight")
            self._words = again.mapped("embeddings.token_embedding.weight")

    def __call__(self, ids: Tensor) -> Tensor:
        hidden = self._words[ids].to(self._positions) + self._positions[: ids.shape[1]]
        return self._head(self._encode(hidden)[:, -1])


def _block(tensors: Tensors, config: dict[str, Any]) -> Block:
    return Block(
        tensors.norm("layer_norm1", config["layer_norm_eps"]),
        tensors.linear(*(f"self_attn.{name}_proj" for name in "qkv")),
        config["num_attention_heads"],
        tensors.linear("self_attn.out_proj"),
        tensors.norm("layer_norm2", config["layer_norm_eps"]),
        tensors.mlp("mlp", config["hidden_act"]),
    )
