"""The trials, each a row per scored picture."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tryon_verdicts.spoiling import drift, spoil
from benchmarks.tryon_verdicts.tryons import TryOn
from editgauge import Scorer
from editgauge.images.files import read_image
from editgauge.images.resize import resize_image

Row = dict[str, object]

_LONGEST = 768
# Model-labelled: a task, a run, and whether a shop could show it.
KNOWN_CASES = (
    ("01985_00", "maskbased_9f4a1bf", False),
    ("08239_00", "output_0804b3d", False),
    ("00654_00", "maskfree_790e12a", False),
    ("12419_00", "output_0804b3d", False),
    ("12345_00", "maskfree_790e12a", True),
    ("08088_00", "trained384_0804b3d", True),
)


def spoiled(scorer: Scorer, tryons: Iterable[TryOn]) -> Iterator[Row]:
    """Score each try-on drifted, and with each fault: every second one's faults drifted too."""
    for number, tryon in enumerate(tryons):
        rng, output = np.random.default_rng(number), read_image(tryon.output)
        size = [round(side / max(1, max(output.shape) / _LONGEST)) for side in output.shape[:2]]
        output, source = (
            resize_image(image, *size) for image in (output, read_image(tryon.source))
        )
        faulty = spoil(output, source, rng)
        pictures = {"real, drifted": drift(output, rng)}
        pictures |= {k: drift(v, rng) if number % 2 else v for k, v in faulty.items()}
        results = scorer.batch(list(pictures.values()), **tryon.inputs)
        for picture, result in zip(pictures, results, strict=True):
            quality = result.scores["quality"]
            beaten = quality < results[0].scores["quality"]
            yield {"name": tryon.name, "picture": picture, "beaten": beaten, **_verdict(result)}


def as_they_are(scorer: Scorer, tryons: Iterable[TryOn]) -> Iterator[Row]:
    """Score each try-on, beside what its note says of the person."""
    for tryon in tryons:
        result = scorer(tryon.output, **tryon.inputs)
        groups = {"plus size": "plus size" in tryon.note, "darker skin": "dark" in tryon.note}
        yield {"name": tryon.name, "person": tryon.source.name, **groups, **_verdict(result)}


def known_cases(scorer: Scorer, folder: Path) -> Iterator[Row]:
    """Score the `KNOWN_CASES`, with their masks."""
    index = pd.read_csv(folder / "index.csv", index_col=["case", "run"])
    for case, run, usable in KNOWN_CASES:
        person, garment, mask, output = (folder / name for name in index.loc[case, run])
        result = scorer(output, source=person, reference=garment, mask=mask)
        yield {"case": case, "run": run, "usable": usable, **_verdict(result)}


def draped(scorer: Scorer, folder: Path) -> Iterator[Row]:
    """Score each photo as its own output: a garment that is found is then seen to be unchanged."""
    for photo in pd.read_csv(folder / "index.csv").itertuples():
        kind, file = photo.source.partition("/")[0], folder / photo.source
        label = "upper_body" if kind == "yoga" else kind
        scores = scorer(file, source=file, label=label).scores
        found = scores.get("replacement", 1) < 0.5
        yield {"kind": kind, "found": found, "named": found and scores["label_match"] >= 0.5}


def _verdict(result) -> Row:
    reasons = "; ".join(result.reasons)
    return {"quality": result.scores["quality"], "accepted": result.accepted, "reasons": reasons}
