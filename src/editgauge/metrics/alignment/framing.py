"""Framing: is it still the same view, in the same light? And how far did it drift?"""

import numpy as np

from editgauge.images.registration import Matrix, apply
from editgauge.images.resize import resize_map
from editgauge.metrics.alignment.aligned import AlignedCase, AlignedMetric, aligned
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.difference import mean, source_edges
from editgauge.metrics.material.surface_head import LAST_LAYER
from editgauge.metrics.measures import amounts, measured, share_in_words
from editgauge.metrics.patches import PatchMetric, unit

_GRID = 96
_UNALIGNED = "the output could not be aligned with the source"


class Framing(PatchMetric):
    """Measures what alignment had to undo, so that it excuses drift and nothing more.

    A wider frame costs nothing, and nor does the crop that another aspect ratio forces.
    """

    version = 2
    columns = amounts(
        view_lost="The share of the source's detail that is cut off, beyond what its shape forces",
        scene_changed="Where nothing aligns, the distance of patches from their likest anywhere",
        relit="The largest change of a colour channel over the whole picture, in stops",
    )

    def measure(self, case: Case, features: Features) -> Reading:
        case = aligned(case)
        detail = source_edges(case.scene).broad  # A bare backdrop is no loss.
        crop = mean(resize_map(~case.covered, detail.shape), detail)
        ratios = np.divide(case.native_size, case.scene.size)
        stops = case.cast / np.log(2)
        found = {
            "view_lost": (
                crop - (1 - ratios.min() / ratios.max()),
                f"the view is reframed: {share_in_words(crop)} of it is cut off",
            ),
            "scene_changed": (
                _unmatched(features) if case.drift is None else 0,
                "the output shows another scene or view",
            ),
            "relit": (
                np.abs(stops).max(),
                f"the whole picture is relit: it is {_light_in_words(stops)}",
            ),
        }
        return measured("framing", (~case.covered).astype(np.float32), found)


class Drift(AlignedMetric):
    """What alignment had to undo. It decides nothing."""

    columns = amounts(
        drift_shift="How far the middle moved, as a share of the frame",
        drift_zoom="By how much it was enlarged or reduced; 0.02 is 2%",
        drift_crop="The share of the source that the output lost",
        drift_padding="The share of the output that lies beyond the source",
        drift_cast="The largest change of a colour channel, in stops",
    )
    requires = ("source",)

    def measure(self, case: Case, features: Features) -> Reading:
        case = aligned(case)
        if (drift := case.drift) is None:
            return Reading(notes={column.name: _UNALIGNED for column in self.columns})
        size = np.array(case.scene.size[::-1])
        return Reading(
            {
                "drift_shift": float(np.linalg.norm(apply(drift, size[None] / 2) / size - 0.5)),
                "drift_zoom": float(np.abs(np.linalg.norm(drift[:2, :2], axis=0) - 1).min()),
                "drift_crop": 1 - float(case.covered.mean()),
                "drift_padding": _padding(case, drift),
                "drift_cast": float(np.abs(case.cast).max() / np.log(2)),
            }
        )


def _unmatched(features: Features) -> float:
    old, new = (unit(np.concatenate(features[r][LAST_LAYER])) for r in ("source", "output"))
    return 1 - float((old @ new.T).max(axis=1).mean())


def _padding(case: AlignedCase, drift: Matrix) -> float:
    size = np.array(case.scene.size[::-1])
    cells = (np.indices((_GRID, _GRID))[::-1].reshape(2, -1).T + 0.5) / _GRID * size - 0.5
    places = apply(np.linalg.inv(drift).astype(np.float64), cells)
    return float(((places < -0.5) | (places > size - 0.5)).any(axis=1).mean())


def _light_in_words(stops: np.typing.NDArray[np.floating]) -> str:
    exposure, warmth = stops.mean(), (stops[0] - stops[2]) / 2
    if abs(exposure) >= np.abs(stops - exposure).max():
        return "much brighter" if exposure > 0 else "much darker"
    if abs(warmth) >= abs(stops[1] - exposure):
        return "much warmer" if warmth > 0 else "much cooler"
    return "tinted"
