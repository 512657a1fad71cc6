"""Random adapters that fit the tiny Flux Fill."""

import torch

from editgauge.editors.tryon.adapter import Adapter, Control, LowRank

WIDTH = 32
QUERY = "transformer_blocks.0.attn.to_q"
MLP = "transformer_blocks.0.ff.net.0.proj"
SINGLE_OUT = "single_transformer_blocks.0.proj_out"
SHAPES = {
    QUERY: (WIDTH, WIDTH),
    MLP: (4 * WIDTH, WIDTH),
    SINGLE_OUT: (WIDTH, 5 * WIDTH),
    "proj_out": (64, WIDTH),
    "x_embedder": (WIDTH, 384),
}


def low_rank(outputs, inputs, rank=4, alpha=16.0):
    return LowRank(torch.randn(rank, inputs) / 10, torch.randn(outputs, rank) / 10, alpha)


def random_adapter(seed, names=SHAPES, *, control=None):
    """Rank and alpha differ from layer to layer."""
    torch.manual_seed(seed)
    layers = {
        name: low_rank(*SHAPES[name], rank=2 + n % 3, alpha=1.5 + 3 * (n % 4))
        for n, name in enumerate(names, start=seed)
    }
    return Adapter(layers, control and Control(control, torch.randn(WIDTH, 64)), {"seed": seed})


def updates(adapter):
    return {name: layer.update() for name, layer in adapter.layers.items()}


def assert_same_updates(found, wanted, tolerance=1e-6):
    assert found.keys() == wanted.keys()
    for name, update in wanted.items():
        assert (found[name] - update).norm() <= tolerance * update.norm(), name


def peft_updates(model):
    """What peft itself would add to each weight."""
    return {
        name: module.get_delta_weight(next(iter(module.lora_A))).detach().double()
        for name, module in model.named_modules()
        if hasattr(module, "lora_A")
    }
