"""The IoU of regions found from words: `python -m benchmarks.region_overlaps FOLDER`.

FOLDER has an `index.csv` with a `source`, an `instruction` and a true `mask` in each row.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from editgauge.core.cache.store import MemoryCache
from editgauge.core.digests import digest_file
from editgauge.images.masks import read_mask
from editgauge.images.resize import resize_mask
from editgauge.metrics.protocols.files import load_protocol
from editgauge.scoring.engine.loop import Engine
from editgauge.suites.model import Task


def overlaps(folder: Path, count: int | None = None) -> np.ndarray:
    """Return each row's IoU. A surface that is not found has 0."""
    engine, metrics, found = Engine(MemoryCache()), load_protocol("material").measures, []
    for row in pd.read_csv(folder / "index.csv")[:count].itertuples():
        source = folder / row.source
        digests = {"source": digest_file(source)}
        scene = engine.scene(
            Task(row.id, "", source, instruction=row.instruction, digests=digests), metrics
        )
        true = resize_mask(read_mask(folder / row.mask), *scene.size)
        found.append(
            (scene.mask & true).sum() / (scene.mask | true).sum() if scene.has_region else 0
        )
    return np.array(found)


if __name__ == "__main__":
    every = overlaps(Path(sys.argv[1]))
    print(f"Mean IoU {every.mean():.2f}, median {np.median(every):.2f}, of {len(every)}")
