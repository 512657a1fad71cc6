"""File writes that leave either the old content or the new, never a part."""

import uuid
from contextlib import suppress
from pathlib import Path

from editgauge.core.errors import ResourceError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write `content` (text as UTF-8) to `path`, making its folder if needed."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except OSError as error:
        raise ResourceError(
            f"{path}: cannot write: {error.strerror}. Free some space or choose another folder, "
            "then run the command again."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
