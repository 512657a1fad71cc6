"""What fitting the surface, person and flaw heads has in common."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from editgauge.images.files import read_image

_SHARDS = 2
_EPOCHS, _BATCH = 6, 512


def real_photos(folder: Path) -> list[np.ndarray]:
    """Return MagicBrush's unedited photos, but for every third, which benchmarks hold out."""
    names = sorted({int(file.name.partition("-")[0]) for file in folder.glob("*.jpg")})
    files = [folder / f"{name}-input.jpg" for place, name in enumerate(names) if place % 3 != 2]
    return [read_image(file) for file in files if file.exists()]


def draw_in_shards(draw: Callable[[int], tuple[np.ndarray, np.ndarray]]) -> tuple[Tensor, Tensor]:
    """Return the tokens and the answers that `draw` gives for several seeds, a row per patch."""
    with ProcessPoolExecutor(_SHARDS, get_context("spawn")) as pool:
        tokens, answers = map(np.concatenate, zip(*pool.map(draw, range(_SHARDS)), strict=True))
    return torch.from_numpy(tokens), torch.from_numpy(answers)


def fit_head(
    tokens: Tensor, answers: Tensor, loss: Callable[[Tensor, Tensor], Tensor], hidden: int = 96
) -> dict[str, Tensor]:
    """Return the weights of a network with one hidden layer."""
    torch.manual_seed(0)
    first = torch.nn.Linear(tokens.shape[1], hidden)
    last = torch.nn.Linear(hidden, answers.shape[1])
    steps = _EPOCHS * len(tokens) // _BATCH
    optimiser = torch.optim.AdamW([*first.parameters(), *last.parameters()], weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(tokens), (_BATCH,))
        # Heavy dropout, so that no answer rests on a few channels that only drawings excite.
        given = functional.dropout(tokens[rows].float(), 0.3)
        optimiser.zero_grad()
        loss(last(functional.gelu(first(given))), answers[rows]).backward()
        optimiser.step()
        schedule.step()
    layers = {"first": first, "last": last}
    return {
        f"{name}.{part}": tensor.half()
        for name, layer in layers.items()
        for part, tensor in layer.state_dict().items()
    }
