"""Making a study, and serving it to raters."""

import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from editgauge.api.inputs import PathLike, load_inputs
from editgauge.api.study_pictures import write_pictures
from editgauge.core.atomic import write_atomically
from editgauge.core.cache import Cache
from editgauge.core.errors import InputError
from editgauge.study.desk import Desk
from editgauge.study.drafting import draft_protocol, ready_protocol
from editgauge.study.folder import PROTOCOL_FILE, Study, open_study
from editgauge.study.materials import INTACT, MATERIALS_FILE, PICTURES_FOLDER, WRECKED
from editgauge.study.store import Store, create_store
from editgauge.study.web.server import run_server
from editgauge.suites.model import Pairs
from editgauge.suites.outputs import SystemSpecs
from editgauge.suites.paths import visible_entries

_ENOUGH_POWER = 0.8
_SHORTEST_NAME = 3  # Shorter ones, such as `a`, are words in any rubric.

log = logging.getLogger(__name__)


def new_study(
    path: PathLike,
    suite: PathLike,
    outputs: SystemSpecs,
    *,
    ready: str | None = None,
    who: str = "",
    internal: bool | None = None,
    raters: int = 3,
    items_each: int | None = None,
    overlap: int | None = None,
    pairs: Pairs | None = None,
    progress: bool = False,
) -> Path:
    """Make a study's folder: blinded copies of the pictures, and a protocol to fill in.

    With `ready`, `who` and `internal`, the protocol is complete.

    Args:
        path: A new or empty folder.
        suite: As for `score`.
        outputs: As for `score`. Raters see each system's first seed.
        ready: `material-preference`, `occlusion-preserved` or `catalogue-usable`.
        who: The raters' background, and how they were recruited.
        internal: Whether any of them belongs to a team whose system is rated.
        raters: How many there are.
        items_each: By default 120, or as many as the suite allows.
        overlap: How many raters see each item. By default 3, where the other sizes allow.
        pairs: As for `score`.
        progress: Show a bar on stderr.

    Returns:
        The protocol's file.

    Raises:
        InputError: The folder is in use, or an argument or input is bad.
    """
    folder, rules = Path(path), ready_protocol(ready)
    if folder.exists() and not (folder.is_dir() and not visible_entries(folder)):
        raise InputError(f"{folder}: already exists, and may hold votes. Choose a new folder.")
    for option, size in (("raters", raters), ("items-each", items_each), ("overlap", overlap)):
        if size is not None and size < 1:
            raise InputError(f"--{option}: got {size}. Give 1 or more.")
    tasks, systems = load_inputs(suite, outputs, Cache(), pairs=pairs)
    if len(systems) < (least := 2 if rules.get("design") == "pairwise" else 1):
        raise InputError(f"OUTPUTS: got {len(systems)}, but this design needs {least} or more.")
    for system in systems:
        if system.name in (INTACT, WRECKED):
            raise InputError(f"{system.path}: '{system.name}' is reserved. Use NAME=DIR.")
    for warning in (*tasks.warnings, *(text for system in systems for text in system.warnings)):
        log.warning("Warning: %s", warning)

    try:
        materials = write_pictures(folder, tasks, systems, progress=progress)
    except BaseException:
        # Leave the folder empty, so that the same command can be run again.
        shutil.rmtree(folder / PICTURES_FOLDER, ignore_errors=True)
        raise
    draft = draft_protocol(
        rules,
        materials,
        who=who,
        internal=internal,
        raters=raters,
        items_each=items_each,
        overlap=overlap,
    )
    create_store(folder)
    write_atomically(folder / PROTOCOL_FILE, draft)
    write_atomically(folder / MATERIALS_FILE, materials.model_dump_json(indent=1))
    return folder / PROTOCOL_FILE


def serve_study(
    path: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8750,
    on_ready: Callable[[dict[str, str]], object] | None = None,
) -> None:
    """Serve a study to its raters, until interrupted. Links stay valid across restarts.

    Args:
        path: The folder that `new_study` made.
        host: The address to listen on. By default, only this machine can connect.
        port: 0 takes any free one.
        on_ready: Gets the link of each rater, and of `organiser`. By default they are printed.

    Raises:
        InputError: The protocol is incomplete, it or a picture was altered, or the port is taken.
    """
    study = open_study(path)
    study.check_pictures()
    _log_plan(study)
    with Store(study.path) as store:
        run_server(Desk(study, store), host, port, on_ready or _print_links)


def _log_plan(study: Study) -> None:
    protocol, plan = study.protocol, study.protocol.plan
    log.info("Plan: %d votes. Power %.2f for an effect of %g.", plan.votes, plan.power, plan.effect)
    if plan.power < _ENOUGH_POWER:
        log.warning(
            "Warning: the power is under %g, so such an effect may well be missed. Before the "
            "first vote, plan more distinct items or fewer systems.",
            _ENOUGH_POWER,
        )
    examples = [f"{example.description} {example.answer}" for example in protocol.rubric.examples]
    instructions = filter(None, map(study.instruction, study.materials.tasks))
    shown = " ".join(
        [protocol.question, protocol.rubric.text, *protocol.scale, *examples, *instructions]
    )
    for name in study.materials.systems:
        named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown, re.IGNORECASE)
        if named and len(name) >= _SHORTEST_NAME:
            log.warning(
                "Warning: raters will read '%s', which is a system's name. If it means that "
                "system, reword the protocol or the instruction.",
                name,
            )


def _print_links(links: dict[str, str]) -> None:
    print("\n".join(f"{name:<10} {link}" for name, link in links.items()), flush=True)
    log.info("Send each rater one link, and keep the organiser's. Ctrl+C stops the server.")
