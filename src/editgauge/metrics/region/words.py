"""What an English instruction says: which surface to change, and into what."""

import re
from dataclasses import dataclass
from functools import lru_cache

from editgauge.metrics.scene import Scene

THINGS = {
    "floor": "floors flooring ground carpet",
    "wall": "walls wallpaper",
    "ceiling": "ceilings",
    "rug": "rugs mat",
    "sofa": "sofas couch couches settee sectional loveseat",
    "armchair": "armchairs",
    "chair": "chairs stool stools",
    "cabinet": "cabinets cabinetry cupboard cupboards dresser sideboard wardrobe drawers vanity",
    "table": "tables tabletop desk",
    "countertop": "countertops counter counters worktop worktops",
    "backsplash": "splashback",
    "bed": "beds",
    "headboard": "",
    "door": "doors",
    "window": "windows",
    "curtain": "curtains drapes",
    "shelf": "shelves shelving bookcase bookshelf",
    "fireplace": "",
    "stairs": "staircase steps",
    "picture frame": "",
    "mirror": "",
    "lamp": "",
    "plant": "",
    "cushion": "cushions pillow pillows",
    "television": "",
    "appliance": "",
    "sink": "",
    "bathtub": "bath",
    "vase": "",
    "person": "",
    "radiator": "",
    "sky": "",
    "tree": "",
}
"""What a room holds, each with its other names."""

_THING_OF = {name: thing for thing, names in THINGS.items() for name in (thing, *names.split())}
_NAMES = re.compile(rf"\b({'|'.join(sorted(_THING_OF, key=len, reverse=True))})\b")
_LONGEST = 500  # Characters.
_LINK = (
    r"(?<!next)(?<!close) (?:to be|to look like|look like|to|into|with|using|for"
    r"|(?:be )?made (?:out )?of|should be|be|have) "
)
_PUT = (
    r"(?:.*\b(?:put|lay|install|apply|add|use)|let there be) (?P<wanted>.+?)"
    r"(?: (?:on|onto|to|for|over|across|as) (?P<place>.+))?"
)
_ASIDE = r"[.;!]\s|,? (?:and |but |while )?(?:keep|leav|preserv|do not|don't|without)"
_ELSEWHERE = r" (?:behind|beside|under|below|above|next to|close to|near|around|in front of|of) "
_PLURAL = r"\b(?:walls|all|every|both)\b"
_SIDES = {"left": "left", "right": "right", "back": "back", "rear": "back", "far": "back"}


@dataclass(frozen=True)
class Request:
    """An instruction, taken apart.

    Attributes:
        surface: One of `THINGS`, or else the instruction's own noun. Empty if it names none.
        side: `left`, `right`, `back` or empty.
        every: It means all such surfaces, as in "the walls".
        wanted: What the surface is to be made of. Empty if it does not say.
    """

    surface: str
    side: str
    every: bool
    wanted: str


@lru_cache(maxsize=1024)
def read_request(instruction: str) -> Request:
    """Take apart sentences such as "change the left wall to brick" and "lay oak on the floor"."""
    text = " ".join(instruction[:_LONGEST].lower().split())
    text = re.split(_ASIDE, text)[0].strip(" .!?")
    place, wanted = _split(text)
    noun = _noun(place)
    sides = (side for word, side in _SIDES.items() if re.search(rf"\b{word}\b", place))
    wanted = re.sub(r"^(?:(?:a|an|the|some|in|as|of) )+| one$", "", wanted.strip(" ,:"))
    return Request(noun, next(sides, ""), bool(re.search(_PLURAL, place)), wanted)


def surface_name(scene: Scene) -> str:
    """Return what a reason calls a task's region."""
    return read_request(scene.task.instruction or "").surface or "surface"


def _split(text: str) -> tuple[str, str]:
    """Return the words about the surface, and those about its new material."""
    if put := re.fullmatch(_PUT, text):
        place = put["place"] or ""
        return place if _NAMES.search(place) else put["wanted"], put["wanted"]
    for link in re.finditer(_LINK, text):
        if _noun(text[: link.start()]):
            return text[: link.start()], text[link.end() :]
    if not (names := list(_NAMES.finditer(re.split(_ELSEWHERE, text)[0]))):
        place, _, wanted = text.partition(" in ")
        return place, wanted
    # "Paint the wall green" names the material last, and a caption such as "oak floor" first.
    before, after = text[: names[0].start()], text[names[0].end() :]
    return text, after if re.search(r"\b(?:the|this|my|that|all)\b", before) else text


def _noun(place: str) -> str:
    head = re.split(_ELSEWHERE, place + " ")[0]
    # English puts a compound's own noun last, as in "wall cabinets".
    for phrase in (re.split(r" (?:on|in|at|by|and|with) ", head)[0], place):
        if names := list(_NAMES.finditer(phrase)):
            first = names[0]
            joined = (name for name in names if name.start() <= first.end() + 1)
            return _THING_OF[[*joined][-1][1]]
    own = re.search(r"\b(?:the|this|that|my) ((?:[\w-]+ ){0,2}[\w-]+) ?$", head)
    vague = r"material|surface|texture|colou?r|area|region|mask|image|photo|picture|room"
    return own[1] if own and not re.search(vague, own[1]) else ""
