"""Run a command, and note each network pass that it makes in `passes.json` in the cache folder.

With the argument `bare`, time those passes alone instead, and write the total to `bare.json`.
"""

import json
import sys
import time
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from editgauge.backbones.registry import BACKBONES
from editgauge.cli import main
from editgauge.core.cache import cache_folder

BATCH = 8


class Counted:
    def __init__(self, name, load, seen, weights, device):
        self._name, self._network, self._seen = name, load(weights, device), seen

    def __getattr__(self, feature):
        def extract(inputs):
            self._seen.extend((self._name, feature, np.shape(item)) for item in inputs)
            return getattr(self._network, feature)(inputs)

        setattr(self, feature, extract)
        return extract


def count() -> None:
    seen = []
    for name, backbone in BACKBONES.items():
        BACKBONES[name] = replace(backbone, load=partial(Counted, name, backbone.load, seen))
    try:
        main()
    finally:
        (cache_folder() / "passes.json").write_text(json.dumps(list(Counter(seen).items())))


def time_bare() -> None:
    """Loaded networks, ready inputs, batches of 8, and PyTorch's own threading."""
    networks, total, rng = {}, 0.0, np.random.default_rng(0)
    for (name, feature, shape), number in json.loads((cache_folder() / "passes.json").read_text()):
        if name not in networks:
            networks[name] = BACKBONES[name].load(BACKBONES[name].weights, "cpu")
        extract = getattr(networks[name], feature)
        batch = [rng.integers(0, 256, shape, np.uint8) if shape else "wood"] * min(BATCH, number)
        extract(batch[:1])
        times = []
        for _ in range(3):
            start = time.perf_counter()
            extract(batch)
            times.append(time.perf_counter() - start)
        total += number * np.median(times) / len(batch)
    (cache_folder() / "bare.json").write_text(json.dumps(total))


if __name__ == "__main__":
    time_bare() if sys.argv[1:] == ["bare"] else count()
