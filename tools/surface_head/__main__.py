"""Fit the surface head and write it into the package."""

import argparse
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.torch import save_file

from editgauge.backbones.dinov2 import Dinov2
from editgauge.backbones.frames import PATCH
from editgauge.backbones.hub import DINOV2_SMALL
from editgauge.metrics.material.surface_head import HEAD_FILE
from tools.surface_head.fit import fit_head
from tools.surface_head.samples import Sample, Stock, composed, rendered


def patch_answers(sample: Sample) -> np.ndarray:
    """Average each patch's answers. A third of a patch is enough to make it `foreign`."""
    height, width, count = sample.answers.shape
    cells = sample.answers.reshape(height // PATCH, PATCH, width // PATCH, PATCH, count)
    known = (~np.isnan(cells)).mean(axis=(1, 3))
    means = np.where(known > 0.5, np.nan_to_num(cells).mean(axis=(1, 3)) / known.clip(0.5), np.nan)
    means[..., -1] = (3 * means[..., -1]).clip(max=1)
    return means.reshape(-1, count)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.surface_head", description=__doc__)
    parser.add_argument("swatches", type=Path, help="ambientCG textures, in any folders")
    parser.add_argument("photos", type=Path, help="a folder of MagicBrush's JPEG images")
    parser.add_argument("--renders", type=int, default=880)
    parser.add_argument("--composites", type=int, default=520)
    arguments = parser.parse_args()

    rng, network = np.random.default_rng(0), Dinov2(DINOV2_SMALL, "cpu")
    stock = Stock(arguments.swatches, arguments.photos, rng)
    samples = chain(
        rendered(arguments.renders, stock, rng), composed(arguments.composites, stock, rng)
    )
    tokens, answers = [], []
    for sample in track(samples, "Drawing frames", arguments.renders + arguments.composites):
        rows = torch.from_numpy(patch_answers(sample)).float()
        used = ~rows.isnan().all(dim=1)
        tokens.append(network.patch_tokens([sample.frame]).flatten(0, 2)[used].half())
        answers.append(rows[used])
    save_file(fit_head(torch.cat(tokens), torch.cat(answers)), HEAD_FILE)


if __name__ == "__main__":
    main()
