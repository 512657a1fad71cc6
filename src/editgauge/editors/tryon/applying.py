"""Putting an adapter's low-rank layers to work in a transformer."""

from typing import TYPE_CHECKING

from editgauge.core.errors import InputError
from editgauge.editors.tryon.adapter import Adapter, LowRank
from editgauge.editors.tryon.lora_tensors import listed

if TYPE_CHECKING:
    from torch import Tensor, nn


def apply_adapter(transformer: "nn.Module", adapter: Adapter, *, scale: float = 1.0) -> None:
    """Add `scale` times each low-rank update to its layer's output. The control is left out.

    The weights stay as they are, since bfloat16 would round a small update away. It may be called
    before or after the model is moved or offloaded, and a second adapter adds to the first.

    Raises:
        InputError: Naming the layers that the model lacks or has in another shape. Nothing has
            been applied.
    """
    from torch import nn

    linear = {name: m for name, m in transformer.named_modules() if isinstance(m, nn.Linear)}
    absent, misshapen = [], []
    for name, layer in adapter.layers.items():
        given = f"{len(layer.up)}×{layer.down.shape[1]}"
        if name not in linear:
            absent.append(name)
        elif given != (wanted := f"{linear[name].out_features}×{linear[name].in_features}"):
            misshapen.append(f"{name} ({given}, but the model's is {wanted})")
    kinds = {"that the model lacks": absent, "of another shape": misshapen}
    problems = [f"The adapter has layers {kind}: {listed(n)}." for kind, n in kinds.items() if n]
    if problems:
        raise InputError(*problems, "Use the base model that the adapter was trained on.")
    for name, layer in adapter.layers.items():
        _attach(linear[name], layer, scale * layer.alpha / layer.rank)


def _attach(module: "nn.Linear", layer: LowRank, strength: float) -> None:
    import torch

    # As buffers the factors follow the layer between devices. An offloaded layer is on none.
    device = "cpu" if module.weight.is_meta else module.weight.device
    taken = len(list(module.buffers(recurse=False)))
    names = (f"adapter_down_{taken}", f"adapter_up_{taken}")
    for name, factor in zip(names, (layer.down, layer.up), strict=True):
        copy = factor.detach().to(device, torch.float32, copy=True)
        module.register_buffer(name, copy, persistent=False)

    def add_update(owner: "nn.Module", inputs: tuple["Tensor", ...], output: "Tensor") -> "Tensor":
        precise = torch.promote_types(output.dtype, torch.float32)
        down, up = (owner.get_buffer(name).to(output.device, precise) for name in names)
        update = (inputs[0].to(output.device, precise) @ down.T * strength) @ up.T
        return (output + update).to(output.dtype)

    module.register_forward_hook(add_update)
