"""A run as it may be shown to others: without this machine's paths, or without its pictures."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from editgauge.results.gallery import Gallery
from editgauge.results.model import Run


def without_local_paths(run: Run, stand_ins: Mapping[str, str] | None = None) -> Run:
    """Return the run with names in place of the folders that its messages and models mention.

    Args:
        stand_ins: What to write for some folders. The others become their last part.
    """
    info, suite = run.info, Path(run.info.suite.path)
    folders = [suite if suite.is_dir() else suite.parent, *(s.path for s in info.systems if s.path)]
    moves = {str(f): _last_part(str(f)) for f in folders if _is_below_root(str(f))}
    moves |= {str(Path.home()): "~"} if _is_below_root(str(Path.home())) else {}
    moves |= stand_ins or {}
    paths = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w/])({paths or '(?!)'})(?!\w)")

    def moved(text: str) -> str:
        return pattern.sub(lambda found: moves[found[0]], text)

    protocol = dict(info.protocol)
    if backbones := protocol.get("backbones"):
        protocol["backbones"] = {
            name: entry | {"model": _last_part(entry["model"])} for name, entry in backbones.items()
        }
    if judge := protocol.get("metrics", {}).get("judge"):
        judge = judge | {"model": _last_part(judge["model"])}
        protocol["metrics"] = protocol["metrics"] | {"judge": judge}
    changes = {
        "protocol": protocol,
        "weights": {_last_part(model): revision for model, revision in info.weights.items()},
        "systems": tuple(
            s.model_copy(update={"family": s.family and _last_part(s.family)}) for s in info.systems
        ),
        "warnings": tuple(map(moved, info.warnings)),
    }
    notes = run.notes.assign(text=run.notes["text"].map(moved))
    review = run.review and run.review.model_copy(update={"exported": {}, "sheets": ()})
    return replace(run, info=info.model_copy(update=changes), notes=notes, review=review)


def without_pictures(run: Run) -> Run:
    """Return the run with no picture, instruction or file name. Its ids and tags stay."""
    return replace(run, gallery=Gallery())


def _is_below_root(text: str) -> bool:
    path = PureWindowsPath(text)  # It takes either kind of slash.
    return bool(path.root and path.name)


def _last_part(text: str) -> str:
    return PureWindowsPath(text).name if _is_below_root(text) else text
