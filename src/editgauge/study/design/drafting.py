"""Writing the commented protocol that a user fills in."""

import math
from pathlib import Path
from typing import Any, get_args

import jinja2
import tomli_w

from editgauge.core.errors import InputError, suggest
from editgauge.core.toml import read_toml
from editgauge.core.wording import option
from editgauge.study.design.assignment import line_ups
from editgauge.study.design.materials import Materials
from editgauge.study.design.power import planned_power
from editgauge.study.design.protocol import PROTOCOL_FORMAT, Shown

READY = {path.stem: path for path in sorted(Path(__file__).with_name("ready").glob("*.toml"))}

_TEMPLATE = Path(__file__).with_name("protocol.toml.jinja")
_BLANK = {
    "question": "",
    "show": get_args(Shown),
    "rubric": {"text": "", "examples": [{"description": "", "answer": ""}]},
}
_BY_DESIGN = {
    "pairwise": "edit-preference",
    "pass-fail": "catalogue-usable",
    "graded": "edit-quality",
}
_LEAST_CHECKS = 4  # So that giving one answer to everything fails two.
_ITEMS_EACH = 120  # About a quarter of an hour.


def ready_protocol(name: str | None, design: str | None = None) -> dict[str, Any]:
    """Return the question, design and rubric of that name or design, or with neither blank ones."""
    if design not in (None, *_BY_DESIGN):
        raise InputError(f"{option('design')}: got '{design}'. {suggest(str(design), _BY_DESIGN)}")
    if (name := name or _BY_DESIGN.get(design or "")) is None:
        return dict(_BLANK)
    if name not in READY:
        raise InputError(
            f"{option('ready')}: there is no protocol '{name}'. {suggest(name, READY)}"
        )
    rules = read_toml(READY[name])
    if design not in (None, rules["design"]):
        raise InputError(
            f"{option('design')}: {name} is {rules['design']}, not {design}. Leave one of them out."
        )
    return rules


def draft_protocol(
    ready: dict[str, Any],
    materials: Materials,
    *,
    who: str,
    internal: bool | None,
    raters: int,
    items_each: int | None,
    overlap: int | None,
) -> str:
    """Return the text of `protocol.toml`. Sizes that are None are chosen to fit the study."""
    systems = len(materials.systems)
    design = ready.get("design", "pairwise" if systems > 1 else "pass-fail")
    available = len(materials.tasks) * len(line_ups(design, materials.systems))
    if overlap is None:
        overlap = min(raters, max(3, math.ceil(raters * (items_each or 1) / available)))
    items_each = items_each or max(1, min(_ITEMS_EACH, available * overlap // raters))
    votes, effect = raters * items_each, 0.15 if design == "pairwise" else 0.2

    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    environment.filters["toml"] = _as_toml
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        ready,
        format_version=PROTOCOL_FORMAT,
        design=design,
        scale=ready.get("scale", []),
        show=[role for role in ready["show"] if role in materials.roles],
        who=who,
        internal=internal,
        count=raters,
        items_each=items_each,
        overlap=overlap,
        available=available,
        attention=min(20, max(_LEAST_CHECKS, items_each // 15)),
        repeats=min(20, math.ceil(items_each / 20)),
        effect=effect,
        votes=votes,
        power=planned_power(design, votes, effect, systems=systems, overlap=overlap),
    )


def _as_toml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    return tomli_w.dumps({"value": value}, multiline_strings=True).removeprefix("value = ").strip()
