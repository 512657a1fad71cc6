"""File writes that leave either the old content or the new, never a part."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from editgauge.core.errors import ResourceError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write `content` (text as UTF-8) to `path`, making its folder if needed."""
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden file to fill, which becomes `path` if nothing goes wrong."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise ResourceError(
            f"{path}: cannot write: {error.strerror}. Free some space or choose another folder, "
            "then run the command again."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
