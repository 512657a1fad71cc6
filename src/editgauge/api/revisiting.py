"""Finding a run's suite and outputs again, for the commands that want its pictures."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from editgauge.core.cache import Cache
from editgauge.core.errors import InputError
from editgauge.core.run import Run
from editgauge.scoring.jobs import digest_suite
from editgauge.suites.loading import load_suite
from editgauge.suites.model import Pairs, Suite, System
from editgauge.suites.outputs import load_systems


def scored_suite(run: Run) -> Suite | None:
    """Return the run's suite, if it is still where and what it was."""
    for pairs in (None, *get_args(Pairs)):
        with suppress(InputError):
            suite = load_suite(run.info.suite.path, memo=Cache(), pairs=pairs)
            if digest_suite(suite) == run.info.suite.digest:
                return suite
    return None


def scored_systems(run: Run, suite: Suite) -> Iterator[System]:
    """Yield those of the run's systems whose folders are still there."""
    for system in run.info.systems:
        if system.path:
            with suppress(InputError):
                yield from load_systems({system.name: system.path}, suite)
