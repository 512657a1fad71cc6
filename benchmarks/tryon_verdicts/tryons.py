"""Real try-ons without masks, split by person."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

# Model-labelled: these have a fault that a shop would reject, so they cannot stand for good ones.
_FAULTY = {("2", "ladi"), ("7", "any2any")}


@dataclass(frozen=True)
class TryOn:
    """One real output, with its task's inputs."""

    collection: str
    name: str
    source: Path
    reference: Path
    label: str | None
    output: Path
    note: str = ""

    @property
    def inputs(self) -> dict[str, object]:
        """What a `Scorer` is given beside the output."""
        return {"source": self.source, "reference": self.reference, "label": self.label}

    @property
    def held_out(self) -> bool:
        """Whether its person is one of the third that no constant was chosen on."""
        return zlib.crc32(f"{self.collection}/{self.source.name}".encode()) % 3 == 0


def load_tryons(data: Path, collection: str) -> list[TryOn]:
    """Return the good outputs of one folder of the data."""
    folder = data / collection
    index = pd.read_csv(folder / "index.csv", dtype=str, keep_default_na=False)
    index = index.rename(columns={"person": "source", "garment": "reference"})
    return [
        TryOn(
            collection,
            row["output"].removeprefix("outputs/").rpartition(".")[0],
            folder / row["source"],
            folder / row["reference"],
            row.get("label"),
            folder / row["output"],
            row.get("model_labelled", ""),
        )
        for row in index.to_dict("records")
        if (row.get("id"), row.get("system")) not in _FAULTY
    ]
