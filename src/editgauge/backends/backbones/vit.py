"""The layers of a vision transformer, as functions of a checkpoint's tensors.

Through transformers, loading the two networks takes 4.5 s in place of 0.3 s, which is 5% of a cold
run of a hundred outputs and most of a run of one. The tests hold both to its results.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from editgauge.backends.backbones.hub import tensor_files

Layer = Callable[[Tensor], Tensor]

_GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}
_USUAL_ROWS = 512  # A hint for the layout of weights. Any number of rows works.
_ONEDNN_IS_FASTER = torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


class Linear:
    """A fully connected layer, then any GELU with that approximation.

    On AVX-512 it runs in oneDNN, on weights that are laid out for it once. PyTorch's default is
    MKL, which leaves AMD's AVX-512 unused, though it wins with AVX2 alone. Both are float32.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor | None, gelu: str | None = None, *, packed: bool = True
    ) -> None:
        """Leave weights unpacked if their owner keeps them too."""
        self._inputs, self._bias, self._gelu = weight.shape[-1], bias, gelu
        self._in_onednn = _ONEDNN_IS_FASTER and weight.is_cpu
        if packed and self._in_onednn:
            weight = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
        self._weight = weight

    def __call__(self, x: Tensor) -> Tensor:
        weight, gelu, fits = self._weight, self._gelu, x.shape[-1] == self._inputs
        # Where the shapes do not fit, the usual function has the clearer error.
        if self._in_onednn and fits and not torch.is_autocast_enabled("cpu"):
            fused: tuple[str, list[float], str] = ("gelu", [], gelu) if gelu else ("none", [], "")
            found: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, self._bias, *fused)
            return found
        x = functional.linear(x, weight.to_dense(), self._bias)
        return functional.gelu(x, approximate=gelu) if gelu else x


@dataclass(frozen=True)
class Tensors:
    """The part of a checkpoint whose names start with `prefix`. Only what is asked for is read."""

    stored: dict[str, Tensor]
    device: str
    prefix: str

    @classmethod
    def open(cls, folder: Path, device: str, *, having: str) -> Self:
        """Return the network that has a tensor of that name, whatever model it was saved in."""
        stored = {k: v for file in tensor_files(folder) for k, v in load_file(file).items()}
        found = next((name for name in stored if name.endswith(having)), having)
        return cls(stored, device, found.removesuffix(having))

    def __truediv__(self, part: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{part}.")

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.stored

    def __getitem__(self, name: str) -> Tensor:
        # A copy, so that the file's pages can leave memory once all has been read.
        return self.mapped(name).to(self.device, torch.float32, copy=True)

    def mapped(self, name: str) -> Tensor:
        """Return a tensor as it lies in the file, of which only the parts in use are read."""
        if name not in self:
            raise ValueError(f"it lacks the tensor {self.prefix}{name}")
        return self.stored[self.prefix + name]

    def linear(
        self,
        *names: str,
        biased: bool = True,
        activation: str | None = None,
        scale: Tensor | None = None,
    ) -> Layer:
        """Return fully connected layers side by side, with any activation or scale after them."""
        if activation is not None and activation not in _GELUS:
            raise ValueError(f"its activation is {activation}, not {' or '.join(_GELUS)}")
        weights = [self.mapped(f"{name}.weight") for name in names]
        weight = (torch.cat(weights) if weights[1:] else weights[0]).to(self.device, torch.float32)
        bias = torch.cat([self[f"{name}.bias"] for name in names]) if biased else None
        if scale is not None:
            weight, bias = weight * scale[:, None], None if bias is None else bias * scale
        return Linear(weight, bias, _GELUS.get(activation or ""))

    def norm(self, name: str, eps: float) -> Layer:
        """Return a layer normalisation."""
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)

    def patch_embedding(self, name: str) -> Layer:
        """Return the layer that turns B×3×H×W pixels into B×patches×channels."""
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return lambda x: functional.conv2d(x, weight, bias, weight.shape[-1]).flatten(2).mT

    def mlp(self, name: str, activation: str, scale: Tensor | None = None) -> Layer:
        """Return two fully connected layers, with the activation of that name between them."""
        fc1 = self.linear(f"{name}.fc1", activation=activation)
        fc2 = self.linear(f"{name}.fc2", scale=scale)
        return lambda x: fc2(fc1(x))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Attention with several heads, over B×tokens×channels. `mask` marks the keys that count."""
    query, key, value = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    mask = None if mask is None else mask[:, None, None]
    mixed = functional.scaled_dot_product_attention(query, key, value, mask)
    return mixed.transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class Block:
    """Attention and then an MLP, each after a normalisation and added to its input.

    Attributes:
        projections: Gives the queries, keys and values, side by side.
    """

    first_norm: Layer
    projections: Layer
    heads: int
    output: Layer
    second_norm: Layer
    mlp: Layer

    def __call__(self, tokens: Tensor) -> Tensor:
        query, key, value = self.projections(self.first_norm(tokens)).chunk(3, dim=-1)
        tokens = tokens + self.output(attend(query, key, value, self.heads, None))
        return tokens.add_(self.mlp(self.second_norm(tokens)))


def use_own_linear(model: torch.nn.Module) -> None:
    """Have another library's network run its fully connected layers as `Linear` does."""
    for layer in model.modules():
        if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
            layer.forward = Linear(layer.weight, layer.bias, packed=False)  # type: ignore[method-assign,assignment]
