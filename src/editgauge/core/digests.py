"""Content digests: the only names that the cache and a run's provenance use."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from editgauge.core.errors import ResourceError


def digest_file(path: Path) -> str:
    """Return the SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_digest(path: Path, digest: str) -> None:
    """Stop if a file is no longer what it was when the work began."""
    with suppress(OSError):
        if digest_file(path) == digest:
            return
    raise ResourceError(
        f"{path}: changed while it was in use. Let whatever writes it finish, then run the command "
        "again: finished work is kept."
    )


def digest_array(array: NDArray[np.generic]) -> str:
    """Return the SHA-256 of an array's type, shape and values."""
    digest = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def digest_data(*parts: object) -> str:
    """Return the SHA-256 of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def digest_bytes(content: bytes) -> str:
    """Return the SHA-256 that a file of these bytes would have."""
    return hashlib.sha256(content).hexdigest()
