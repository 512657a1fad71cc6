"""The subfolders in which data sets' own scripts leave their outputs."""

import re
from collections.abc import Iterable
from pathlib import Path

from editgauge.core.paths import visible_entries
from editgauge.core.text import fold
from editgauge.suites.model import Suite

# PIE-Bench's tree, such as annotation_images/1_change_object_80/2_natural/1_animal; BrushBench's.
_MIRRORED = re.compile(r"annotation_images|[0-9]_[a-z_]+(_[0-9]+)?|images")
_DEEPEST = 5


def opened(entries: Iterable[Path], suite: Suite) -> list[Path]:
    """Return a folder's entries, with each such subfolder replaced by what it holds."""
    # MagicBrush has a folder for each session, and its tasks are `<session>_<turn>`.
    sessions = {fold(task.id).rpartition("_")[0] for task in suite.tasks if "turn" in task.tags}

    def is_nest(entry: Path) -> bool:
        name = fold(entry.name)
        return bool(name in sessions or _MIRRORED.fullmatch(name)) and entry.is_dir()

    found = list(entries)
    for _ in range(_DEEPEST):
        found = [inner for e in found for inner in (visible_entries(e) if is_nest(e) else [e])]
    return found
