"""The worker's end of the protocol: `python serve.py WORKER.py [FOLDER_TO_IMPORT_FROM]`.

WORKER.py defines `load(start)`, which returns `edit(request)`. Both get the protocol's message as
a dict. This file needs only the standard library, from Python 3.10 on.
"""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from typing import IO, Any

MARK = "editgauge"
"""The key that tells a message from other output. Its value is the protocol's version."""
VERSION = 1


def serve(file: Path, imports: list[str]) -> None:
    """Load the worker, and answer requests until stdin closes."""
    # This folder's omnigen2.py would hide the makers' package of that name.
    here = Path(__file__).resolve().parent
    paths = (*imports, str(file.parent), *sys.path)
    sys.path[:] = [path for path in paths if Path(path).resolve() != here]
    with _take(0, "r", os.open(os.devnull, os.O_RDONLY)) as requests, _take(1, "w", 2) as answers:
        start = json.loads(requests.readline())
        edit = _import(file).load(start)
        _send(answers, {"type": "ready"})
        for line in requests:
            request = json.loads(line)
            _send(answers, {**_answer(edit, request), "id": request["id"]})


def _take(descriptor: int, mode: str, replacement: int) -> IO[str]:
    """Keep a standard stream for the protocol, and leave libraries another in its place."""
    private = os.dup(descriptor)
    os.dup2(replacement, descriptor)
    return os.fdopen(private, mode, encoding="utf-8")


def _import(file: Path) -> Any:
    spec = importlib.util.spec_from_file_location("editgauge_worker", file)
    assert spec and spec.loader, "a .py file always has a loader"
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    if not hasattr(module, "load"):
        sys.exit(f"{file.name} has no function load(start). Define one that returns edit(request).")
    return module


def _answer(edit: Any, request: dict[str, Any]) -> dict[str, Any]:
    try:
        facts = edit(request)
        if not (facts is None or isinstance(facts, dict)):
            raise TypeError("edit must save its image at request['output'], not return it")
        facts = json.loads(json.dumps(facts or {}))
    except Exception as error:
        if "CUDA error" in str(error):
            raise  # Only a new process can use the GPU again.
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"{Path(place.filename).name}:{place.lineno}: {type(error).__name__}: {error}"
        return {"type": "failed", "reason": reason}
    if refusal := facts.pop("refused", None):
        return {"type": "refused", "reason": refusal}
    return {**facts, "type": "done"}


def _send(answers: IO[str], message: dict[str, Any]) -> None:
    print(json.dumps({MARK: VERSION, **message}), file=answers, flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2:])
