"""Finding the surfaces that a request names, in the source."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from editgauge.core.column import DOUBTFUL_REGION
from editgauge.core.digests import digest_file
from editgauge.core.types import Floats
from editgauge.images.regions import dilate, distance_to, large_parts
from editgauge.images.resize import resize_map
from editgauge.metrics import views, zero_shot
from editgauge.metrics.base import Case, Features, Need, NotMeasurable, Reading, TextNeed
from editgauge.metrics.difference import source_lab
from editgauge.metrics.finding import Finder
from editgauge.metrics.material.surface_head import HEAD_FILE, read_patches
from editgauge.metrics.region import naming, outlines
from editgauge.metrics.region.found import pack
from editgauge.metrics.region.surfaces import FoundSurfaces, Surface
from editgauge.metrics.region.targets import Target, targets_of
from editgauge.metrics.region.things import THINGS
from editgauge.metrics.request import tagger
from editgauge.metrics.scene import Scene
from editgauge.suites.model import Task

PROMPTS = ("a photo of the {} in a room.", "the {}.", "this is a photo of a {}.")
THING_WORDS = zero_shot.label_need({"": (*THINGS,)}, PROMPTS)

_SMALLEST = 0.02  # Of the frame.
# The request says that the thing is there, so its best patches are raised to these log-odds,
_PRESENT_LOGIT = 3.0
# but by no more than this. If they need over half of it, the finder is unsure.
_MAX_LOGIT_BOOST = 6.0
_POSSIBLE, _MARGIN = 0.1, 3


class RegionFinder(Finder):
    """Finds the surfaces of a task that has no mask, or has one mask for several."""

    version = 2
    requires = ("source", "instruction or surface")
    backbones = ("dinov2", "siglip")
    result = FoundSurfaces

    def shipped_digests(self) -> list[str]:
        return [digest_file(HEAD_FILE), digest_file(tagger.WEIGHTS_FILE)]

    def inputs(self, task: Task[Any]) -> tuple[object, ...] | None:
        with suppress(NotMeasurable):  # `finding_needs` says why.
            targets = targets_of(task)
            if task.mask and not (len(targets) > 1 and all(t.thing for t in targets)):
                return None
            return task.digests["source"], [(t.thing, t.side, t.every) for t in targets]
        return task.digests["source"], task.instruction

    def finding_needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        things = [target.thing for target in targets_of(scene.task)]
        if not all(things):
            raise NotMeasurable("the task has no mask, and its instruction names no surface")
        return {
            "fine": Need("dinov2", "tokens", "source", naming.fine_frame),
            "coarse": Need("dinov2", "tokens", "source", views.frame),
            "things": THING_WORDS,
            **{str(crop): Need("siglip", "dense", "source", crop) for crop in naming.CROPS},
            **{
                f"own {thing}": zero_shot.label_need({"": (thing,)}, PROMPTS)
                for thing in things
                if thing not in THINGS
            },
        }

    def find(self, scene: Scene, features: Features) -> FoundSurfaces:
        """Return each surface, with whatever else its words may mean."""
        found = [_find(scene, target, features) for target in targets_of(scene.task)]
        chance = np.max([surface.chance for surface, _ in found], axis=0)
        return FoundSurfaces(
            pack(chance > 0.5, dilate(chance > _POSSIBLE, _MARGIN)),
            unsure=any(unsure for _, unsure in found),
            surfaces=tuple(surface.pack() for surface, _ in found),
        )

    def measure(self, case: Case, features: Features) -> Reading:
        if case.scene.found and case.scene.found.unsure:
            text = "are judged on a region that was found from words and may be wrong (give a mask)"
            return Reading(notes={DOUBTFUL_REGION: text})
        return Reading()


def _find(scene: Scene, target: Target, features: Features) -> tuple[Surface, bool]:
    """Return a surface, and whether it may be the wrong one."""
    lab, (odds, normals) = source_lab(scene), _read(target.thing, features)
    needed = max(0.0, _PRESENT_LOGIT - float(np.quantile(odds, 1 - _SMALLEST)))
    chance = outlines.outline(lab, resize_map(odds + needed, lab.shape))
    if needed > _MAX_LOGIT_BOOST or not (surface := large_parts(chance > 0.5, 0.01)).any():
        raise NotMeasurable(f"no {target.thing} was found in the source; give a mask")
    unsure = needed > _MAX_LOGIT_BOOST / 2
    if not target.side and (target.every or target.thing == "floor"):
        parts = [surface]  # Furniture cuts a floor into many bits.
    elif target.thing == "wall":
        parts = outlines.walls(surface, resize_map(normals, lab.shape))
    else:
        parts = outlines.pieces(surface)
    pieces = np.argmin([distance_to(part) for part in parts], axis=0).astype(np.uint8)
    if not target.side:
        return Surface(chance, pieces), unsure
    chosen = Surface(chance * (pieces == outlines.on_side(parts, target.side)), 0 * pieces)
    return chosen, unsure or (len(parts) == 1 and target.side != "back")


def _read(target: str, features: Features) -> tuple[Floats, Floats]:
    """Return the target's log-odds and the normal, for each fine patch."""
    fine, coarse = read_patches(features["fine"]), read_patches(features["coarse"])
    grid = fine.flat.shape
    kinds = (fine.kinds + resize_map(coarse.kinds, grid)) / 2
    texts = np.concatenate([features[n] for n in ("things", f"own {target}") if n in features])
    words = zero_shot.label_embeddings(texts, PROMPTS)
    crops = [features[str(crop)] for crop in naming.CROPS]
    things = list(dict.fromkeys([*THINGS, target]))
    odds = naming.log_odds(target, things, words, crops, features["fine"], kinds)
    return odds, (fine.normals + resize_map(coarse.normals, grid)) / 2
