"""Relative depth, read from DINOv2 patch tokens that scoring computes anyway."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

WEIGHTS_FILE = Path(__file__).with_name("depth_head.safetensors")
CHANNELS = 1536


def predict_depth(tokens: torch.Tensor) -> torch.Tensor:
    """Map B×rows×columns×1536 tokens to B×rows×columns inverse depth, up to scale and shift."""
    depth: torch.Tensor = _load(tokens.device)(tokens.float())
    return depth.squeeze(-1)


@cache
def _load(device: torch.device) -> nn.Module:
    head = nn.Linear(CHANNELS, 1, bias=False)
    head.load_state_dict(load_file(WEIGHTS_FILE), strict=True)
    return head.to(device).eval().requires_grad_(False)
