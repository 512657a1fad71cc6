"""Stand-ins that misbehave on cue. A worker imports this module when it is sent `Trap`."""

import json
import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from editgauge.backends.backbones.registry import BACKBONES
from editgauge.core.column import Column
from editgauge.core.errors import ResourceError
from editgauge.metrics import views
from editgauge.metrics.base import Metric, Need, Reading
from editgauge.metrics.region import naming
from editgauge.scoring import on_cluster
from editgauge.scoring.engine import features
from tests.fakes import CountingBackbone

POISON = (255, 0, 255)
CUES = Path(os.environ["CUES"])
IS_WORKER = os.getpid() != int(os.environ["DRIVER"])


def note(event):
    """Log where a worker did something."""
    if IS_WORKER:
        import ray

        context = ray.get_runtime_context()
        facts = {"event": event, "pid": os.getpid(), "node": context.get_node_id()}
        with (CUES / "events").open("a") as file:
            file.write(json.dumps(facts | {"gpus": os.getenv("CUDA_VISIBLE_DEVICES")}) + "\n")


def die(event):
    note(event)
    os.kill(os.getpid(), signal.SIGKILL)


def claim(cue):
    """Be true for one caller alone."""
    try:
        (CUES / cue).unlink()
    except FileNotFoundError:
        return False
    return True


def wait_for_both_nodes():
    """Keep the quicker worker from doing everything."""
    deadline = time.monotonic() + 60
    while (CUES / "meet").exists() and time.monotonic() < deadline:
        events = map(json.loads, (CUES / "events").read_text().splitlines())
        if len({event["node"] for event in events}) == 2:
            return
        time.sleep(0.05)


class Trap(Metric):
    columns = (Column(name="trap", description="Always 1"),)
    backbones = ("dinov2",)

    def needs(self, scene):
        """Spring only after the networks have loaded, by when both nodes have met."""
        return {"depth": Need("dinov2", "depth", "output", views.frame)}

    def measure(self, case, features):
        if IS_WORKER:
            if tuple(case.output[0, 0]) == POISON and (CUES / "poison").exists():
                die("poisoned")
            if os.getenv("DOOMED_NODE") and claim("lose node"):
                (CUES / "node is busy").touch()
                time.sleep(120)
            if claim("hang"):
                time.sleep(600)
            if not os.getenv("DOOMED_NODE") and claim("kill"):
                die("killed")
        return Reading({"trap": 1.0})


def load(weights, device):
    note(f"load {weights.model}")
    if IS_WORKER:
        wait_for_both_nodes()
        if (CUES / "no model").exists():
            raise ResourceError(f"{weights.model}: cannot download the model.")
        if (CUES / "deadly model").exists():
            die("crashed loading")
    return CountingBackbone()


class BatchRunner:
    """Saves each of the many workers the seconds that importing PyTorch takes."""

    def __init__(self, device, batch_size):
        self.device = device

    def load(self, load):
        return load()

    def start(self, extract, inputs, *, half):
        return iter(extract(inputs))

    def close(self):
        pass


def resolve_device(name):
    return "cuda" if IS_WORKER and os.getenv("CUDA_VISIBLE_DEVICES") and name != "cpu" else "cpu"


def lower_half_is_floor(target, things, words, crops, tokens, kinds):
    lower = np.indices(tokens.shape[:2])[0] >= len(tokens) / 2
    return np.where(lower, 20, -20).astype(np.float32)


naming.log_odds = lower_half_is_floor
for name, backbone in BACKBONES.items():
    BACKBONES.built_in[name] = replace(backbone, load=load)
sys.modules["editgauge.backends.backbones.batching"] = SimpleNamespace(BatchRunner=BatchRunner)
features.resolve_device = on_cluster.resolve_device = resolve_device
