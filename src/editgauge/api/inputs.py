"""Reading a suite and its outputs, the first step of `check` and `score`."""

import os

from editgauge.core.cache import Cache
from editgauge.scoring.axes import with_mask_size
from editgauge.suites.loading import load_suite
from editgauge.suites.model import Pairs, Suite, System
from editgauge.suites.outputs import SystemSpecs, load_systems

PathLike = str | os.PathLike[str]


def load_inputs(
    path: PathLike, outputs: SystemSpecs, cache: Cache, *, pairs: Pairs | None = None
) -> tuple[Suite, tuple[System, ...]]:
    """Return the suite with its `mask_size` axis, and the systems paired with its tasks."""
    suite = with_mask_size(load_suite(path, pairs=pairs, memo=cache))
    return suite, load_systems(outputs, suite) if outputs else ()
