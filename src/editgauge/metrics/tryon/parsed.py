"""The first version's dimensions of a try-on, on the aligned output and the parsed garment.

Where there is a mask but no person was found, they find the garment by its colours, as before.
"""

from collections.abc import Mapping

from editgauge.core.column import REASON, Column
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, Features, Need, Reading, TextNeed
from editgauge.metrics.person.fitting import FittingMetric, fitting, product
from editgauge.metrics.person.garments import part_dressed
from editgauge.metrics.scene import Scene
from editgauge.metrics.tryon.correctness import GarmentMatch, colour_quantiles
from editgauge.metrics.tryon.detail import Detail
from editgauge.metrics.tryon.drape import Drape, sticker
from editgauge.metrics.tryon.garment import WornCase
from editgauge.metrics.tryon.occlusion import Occlusion
from editgauge.metrics.tryon.prints import look_needs, worn_look
from editgauge.metrics.tryon.replacement import is_copy
from editgauge.metrics.tryon.sheer import Sheer
from editgauge.suites.parsing import named_part


class _OnParse(FittingMetric):
    """Goes before a first version among a class's bases."""

    version = 2

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        own = super(FittingMetric, self).needs(scene)
        return own if _unparsed(scene) else {**own, **super().needs(scene)}

    def measure(self, case: Case, features: Features) -> Reading:
        if not _unparsed(case.scene):
            case = case.once(WornCase, fitting(case, features))
        return super().measure(case, features)


class DrapeV2(_OnParse, Drape):
    """`drape`, on the parsed garment."""

    requires = Drape.requires


class DetailV2(_OnParse, Detail):
    """`detail`, on the parsed garment."""

    requires = Detail.requires


class SheerV2(_OnParse, Sheer):
    """`sheer`, on the parsed garment."""

    requires = Sheer.requires


class OcclusionV2(AlignedMetric, Occlusion):
    """`occlusion`, on the aligned output."""

    version = 2
    requires = Occlusion.requires


class GarmentMatchV2(FittingMetric, GarmentMatch):
    """`correctness` and `gate` on the parsed garment. A sticker or a copy of the source earns 0.

    `label_match` is ½ where the garment is of the label's family with `type_threshold`'s
    probability. A category such as `upper_body` stands for every family that dresses that part.
    """

    version = 2
    columns = (
        *GarmentMatch.columns,
        Column(name="label_match", description="The garment is of the type that the label names"),
    )
    requires = GarmentMatch.requires
    backbones = ("dinov2", "siglip")

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        first = GarmentMatch.needs(self, scene)
        if _unparsed(scene):
            return first
        words = {"words": first["words"]} if "words" in first else {}
        return {**super().needs(scene), **look_needs(scene), **words}

    def measure(self, case: Case, features: Features) -> Reading:
        scene, label = case.scene, case.scene.task.label
        if _unparsed(scene):
            reading = super().measure(case, features)
            reading.notes["label_match"] = "no person was found in the source"
            return reading
        fit = fitting(case, features)
        of_type = self.type_probability(label, features, "output") if label else 1.0
        correctness, achieved = of_type * fit.dressed, of_type >= self.type_threshold
        if scene.task.reference and fit.dressed:
            worn, wanted = (
                colour_quantiles(p.cloth) for p in (fit.after, product(scene, features))
            )
            match = self.match(worn_look(fit, features), worn, wanted)
            match *= 1 - case.once(WornCase, fit).once(sticker)
            correctness, achieved = match * (1 + of_type) / 2, achieved and match >= self.threshold
        gate = achieved and fit.dressed and not is_copy(fit)
        reading = Reading({"correctness": correctness, "gate": float(gate)})
        if not label:
            reading.notes["label_match"] = "the task has no label"
            return reading
        odds = of_type * (1 - self.type_threshold)
        reading.scores["label_match"] = odds / (odds + (1 - of_type) * self.type_threshold)
        likeliest = int(self.chances(label, features, "output").argmax())
        seen = [*self.families_with(label)][likeliest]
        reading.notes[REASON + "label_match"] = (
            f"the garment is not clearly of the kind {label}"
            if self.accepted(label)[likeliest]
            else f"the garment is of the wrong kind: {seen}, not {label}"
        )
        return reading

    def families_with(self, label: str) -> dict[str, tuple[str, ...]]:
        return self.families if named_part(label) else super().families_with(label)

    def accepted(self, label: str) -> list[bool]:
        named = super().accepted(label)
        if any(named) or not (part := named_part(label)):
            return named
        return [part_dressed(members[0]) == part for members in self.families.values()]


def _unparsed(scene: Scene) -> bool:
    return bool(scene.task.mask and (scene.found is None or scene.found.failure))
