"""Time and memory of merging two random adapters of Flux's real size.

    python benchmarks/adapter_merging.py [--blocks N] [METHOD...]

Each adapter has rank 32, in bfloat16, on the four attention layers of N double blocks' image
stream. 66 blocks make about as many layers as an adapter on all of Flux's attention has.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import torch

import editgauge
from editgauge.editors.tryon.adapter import Adapter, LowRank
from editgauge.editors.tryon.adapter_files import read_adapter, write_adapter

WIDTH, RANK = 3072, 32
WEIGHTS = (0.7, 0.4)


def random_adapter(blocks: int) -> Adapter:
    """Return an adapter with Gaussian factors."""
    layers = {}
    for block in range(blocks):
        for name in ("to_q", "to_k", "to_v", "to_out.0"):
            down, up = (torch.randn(RANK, WIDTH).bfloat16() / 50 for _ in range(2))
            layers[f"transformer_blocks.{block}.attn.{name}"] = LowRank(down, up.T, alpha=16)
    return Adapter(layers)


def main() -> None:
    """Print a line for each method."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["exact", "svd"])
    parser.add_argument("--blocks", type=int, default=66)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        files = {Path(folder, f"{weight}.safetensors"): weight for weight in WEIGHTS}
        for file in files:
            write_adapter(random_adapter(arguments.blocks), file)
        for method in arguments.methods:
            out, start = Path(folder, f"{method}.safetensors"), time.process_time()
            rank = RANK if method == "svd" else None
            merge = editgauge.merge_adapters(files, out=out, method=method, rank=rank)
            seconds = time.process_time() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            name = next(iter(merge.layer_errors))
            wanted = sum(w * read_adapter(f).layers[name].update() for f, w in files.items())
            gap = (read_adapter(out).layers[name].update() - wanted).norm() / wanted.norm()
            print(
                f"{method}: {len(merge.layer_errors)} layers, {seconds:.1f} CPU s, peak so far "
                f"{peak:.1f} GiB, reported error {merge.error:.3f}, first layer's distance from "
                f"the weighted sum {gap:.2g}"
            )


if __name__ == "__main__":
    main()
