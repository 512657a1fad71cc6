"""The head's loss, on patches whose answers are partly known."""

import torch
from torch import Tensor
from torch.nn import functional

from editgauge.metrics.material.surface_head import KINDS


def loss(logits: Tensor, answers: Tensor) -> Tensor:
    """Weigh the errors of kinds, normals and the three faults."""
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
