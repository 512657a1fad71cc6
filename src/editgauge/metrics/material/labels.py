"""Labels as people write them: "light oak herringbone", "Carrara marble", "sage green paint"."""

import re
from dataclasses import dataclass
from functools import lru_cache

from editgauge.metrics.material.colour_names import COLOURS, TONES

# Each default label, and the words that mean it.
_MEANINGS = {
    "tile": "tile tiles tiled ceramic porcelain zellige terracotta",
    "brick": "brick bricks brickwork",
    "marble": "marble carrara calacatta onyx",
    "stone": (
        "stone granite slate limestone sandstone travertine terrazzo quartz quartzite "
        "flagstone rock cobblestone"
    ),
    "concrete": "concrete cement microcement screed",
    "metal": "metal metallic steel aluminium aluminum brass copper chrome iron bronze zinc",
    "leather": "leather suede",
    "fabric": (
        "fabric textile cloth velvet linen cotton wool boucle bouclé tweed corduroy chenille "
        "felt carpet carpeted upholstery"
    ),
    "wood": (
        "wood wooden hardwood timber oak walnut pine maple teak birch ash beech cedar cherry "
        "mahogany ebony wenge bamboo parquet plywood laminate veneer"
    ),
    "paint": "paint painted plaster stucco limewash lacquer",
}
_LABEL_OF = {word: label for label, words in _MEANINGS.items() for word in words.split()}

# What a material's own name says of its tone, where the label says nothing else.
_IMPLIED = {
    "carrara": "white",
    "calacatta": "white",
    "walnut": "dark",
    "mahogany": "dark",
    "wenge": "dark",
    "ebony": "dark",
    "maple": "light",
    "birch": "light",
}


@dataclass(frozen=True)
class Description:
    """What a label asks for. A part that it does not mention is empty.

    Attributes:
        labels: The default labels that it names, such as both of "marble tile".
        colours: Keys of `COLOURS`.
        tone: A key of `TONES`.
    """

    labels: tuple[str, ...]
    colours: tuple[str, ...]
    tone: str


@lru_cache(maxsize=1024)
def describe(text: str) -> Description:
    """Pick out the words of a label that can be checked."""
    # What follows "with" is an accent, as in "white marble with gold veins".
    words = re.findall(r"[^\W\d_]+", re.split(r"\bwith\b", text.lower())[0])
    labels = tuple(dict.fromkeys(_LABEL_OF[word] for word in words if word in _LABEL_OF))
    if not any(word in COLOURS or word in TONES for word in words):
        words += [_IMPLIED[word] for word in words if word in _IMPLIED]
    # Of "sage green", the first word is the exact one.
    joined = re.search(r"\band\b|[-/&]", text) is not None
    colours = tuple(word for word in words if word in COLOURS)[: None if joined else 1]
    tone = next((word for word in words if word in TONES), "")
    return Description(labels, colours, tone)


def base_label(text: str) -> str | None:
    """Return the default label that a free one comes down to: the last that it names."""
    return next(reversed(describe(text).labels), None)
