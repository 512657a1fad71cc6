"""Checking a file that `--out` names, before the work that fills it."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path


def out_faults(
    out: Path, inputs: Collection[Path], *, beside: Sequence[Path] = (), overwrite: bool
) -> Iterator[str]:
    """Say why `out`, or a file that goes `beside` it, may not be written. An input never is."""
    folder = next(parent for parent in (out.absolute() / "_").parents[1:] if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        yield f"{out}: cannot be written, since {folder} is no writable folder. Choose another."
    for file in filter(Path.exists, (out, *beside)):
        if file.is_dir() or any(path.exists() and file.samefile(path) for path in inputs):
            yield f"{file}: is a folder or one of the inputs. Choose another --out."
        elif not overwrite:
            yield f"{file}: exists. Choose another --out, or pass --overwrite."
