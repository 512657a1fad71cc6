"""Fitting the head to patches whose answers are partly known."""

import torch
from torch import Tensor
from torch.nn import functional

from editgauge.metrics.material.surface_head import KINDS

_HIDDEN = 96
_EPOCHS, _BATCH = 6, 512


def fit_head(tokens: Tensor, answers: Tensor) -> dict[str, Tensor]:
    """Return the weights of a network with one hidden layer, from a row per patch."""
    torch.manual_seed(0)
    first = torch.nn.Linear(tokens.shape[1], _HIDDEN)
    last = torch.nn.Linear(_HIDDEN, answers.shape[1])
    steps = _EPOCHS * len(tokens) // _BATCH
    optimiser = torch.optim.AdamW([*first.parameters(), *last.parameters()], weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(tokens), (_BATCH,))
        # Heavy dropout, so that no answer rests on a few channels that only renders excite.
        given = functional.dropout(tokens[rows].float(), 0.3)
        optimiser.zero_grad()
        _loss(last(functional.gelu(first(given))), answers[rows]).backward()
        optimiser.step()
        schedule.step()
    layers = {"first": first, "last": last}
    return {
        f"{name}.{part}": tensor.half()
        for name, layer in layers.items()
        for part, tensor in layer.state_dict().items()
    }


def _loss(logits: Tensor, answers: Tensor) -> Tensor:
    known, answers, kinds = ~answers.isnan(), answers.nan_to_num(), len(KINDS)
    errors = torch.cat(
        [
            -0.5 * answers[:, :kinds] * logits[:, :kinds].log_softmax(dim=1),
            functional.smooth_l1_loss(
                logits[:, kinds:-3], answers[:, kinds:-3], reduction="none", beta=0.2
            ),
            3
            * functional.binary_cross_entropy_with_logits(
                logits[:, -3:], answers[:, -3:], reduction="none"
            ),
        ],
        dim=1,
    )
    return (errors * known).sum(dim=1).mean()
