"""Images that a data set holds inside another file, written out as files of their own."""

import io
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import PIL.Image

from editgauge.core.atomic import write_atomically
from editgauge.core.cache.leases import hold
from editgauge.core.cache.store import UNPACKED_FOLDER, Cache, cache_folder
from editgauge.core.digests import digest_bytes, digest_file
from editgauge.core.errors import ResourceError
from editgauge.core.types import Mask

_LONGEST_NAME = 60  # Characters, of up to 4 bytes each.


def unpack(content: bytes, name: str) -> Path:
    """Return a file with this content, writing it if it is missing or damaged.

    Args:
        content: Its bytes, whose digest names its folder.
        name: What it was called. Only the last part of a path is kept.
    """
    digest = digest_bytes(content)
    try:
        return _keep(_place(cache_folder(), digest, name), digest, content)
    except ResourceError:
        return _keep(_place(Path(_spare_folder().name), digest, name), digest, content)


def unpack_mask(key: str, make: Callable[[], Mask]) -> Path:
    """Return a file that holds the mask which `key` stands for, making the mask only if need be."""
    # BMP has no compression, so the file's digest does not depend on a library's version.
    name, entries = "mask.bmp", Cache()
    digest = entries.get_json(key)
    if isinstance(digest, str) and _holds(path := _place(cache_folder(), digest, name), digest):
        return path
    content = io.BytesIO()
    PIL.Image.fromarray(make()).save(content, "BMP")
    path = unpack(content.getvalue(), name)
    entries.put_json(key, path.parent.name)
    return path


def _place(root: Path, digest: str, name: str) -> Path:
    last = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
    return (
        root.absolute() / UNPACKED_FOLDER / digest / (last[-_LONGEST_NAME:].strip(". ") or "file")
    )


def _keep(path: Path, digest: str, content: bytes) -> Path:
    if not _holds(path, digest):
        write_atomically(path, content)
    return path


def _holds(path: Path, digest: str) -> bool:
    hold(path.parent)
    with suppress(OSError):
        return digest_file(path) == digest
    return False


@cache
def _spare_folder() -> tempfile.TemporaryDirectory[str]:
    """Stands in for a cache that cannot be written, until the program ends."""
    return tempfile.TemporaryDirectory(prefix="editgauge-")


def is_unpacked(path: Path) -> bool:
    """Tell whether `unpack` wrote a file, so that it may be gone when the program next runs."""
    is_digest = re.fullmatch("[0-9a-f]{64}", path.parent.name) is not None
    return is_digest and path.parent.parent.name == UNPACKED_FOLDER
