"""A folder of values keyed by content digests. Losing any of it costs only time."""

import json
import os
import shutil
import zlib
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

import safetensors.numpy
from platformdirs import user_cache_path

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import ResourceError
from editgauge.core.types import Floats

ENTRIES_FOLDER = "entries"
UNPACKED_FOLDER = "unpacked"

_CHECKSUM_BYTES = 4
_MEMORY_BYTES = 192 * 2**20  # The features of a few dozen tasks.


def cache_folder() -> Path:
    """Return `EDITGAUGE_CACHE`, or else the platform's cache folder."""
    return Path(os.environ.get("EDITGAUGE_CACHE") or user_cache_path("editgauge")).expanduser()


class Cache:
    """One file per entry, so that several runs can share it without locks.

    A damaged entry reads as absent. A failed write is remembered in `write_error` and does not
    stop the run.
    """

    largest_output_feature = 64 * 1024
    """In bytes. An output's scores are cached, so its bulky features would seldom be read again."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder()
        self.write_error: str | None = None

    def warnings(self) -> list[str]:
        """Say so if a write has failed."""
        if not self.write_error:
            return []
        return [
            f"The cache in {self.folder} cannot be written ({self.write_error}), so this work will "
            "be done again, and a report may lack maps. Set EDITGAUGE_CACHE to a writable folder."
        ]

    def stop_writing_below(self, free_bytes: int) -> None:
        """Write nothing more if the disk has less than this free."""
        with suppress(OSError):
            if shutil.disk_usage(self.folder).free < free_bytes:
                self.write_error = self.write_error or "the disk is nearly full"

    def get_json(self, key: str) -> Any | None:
        """Return the value stored under `key`, or None."""
        payload = self._read(key)
        return None if payload is None else json.loads(payload)

    def put_json(self, key: str, value: Any) -> None:
        """Store a JSON-like value."""
        self._write(key, json.dumps(value).encode())

    def get_array(self, key: str) -> Floats | None:
        """Return the array stored under `key`, or None."""
        payload = self._read(key)
        return None if payload is None else safetensors.numpy.load(payload)["array"]

    def put_array(self, key: str, array: Floats) -> None:
        """Store an array."""
        self._write(key, safetensors.numpy.save({"array": array.copy(order="C")}))

    def _path(self, key: str) -> Path:
        return self.folder / ENTRIES_FOLDER / key[:2] / key[2:]

    def _read(self, key: str) -> bytes | None:
        path = self._path(key)
        try:
            entry = path.read_bytes()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path)  # For the cap. Many disks do not keep the time of a read.
        payload = entry[_CHECKSUM_BYTES:]
        return payload if entry[:_CHECKSUM_BYTES] == _checksum(key, payload) else None

    def _write(self, key: str, payload: bytes) -> None:
        if self.write_error:
            return
        try:
            write_atomically(self._path(key), _checksum(key, payload) + payload)
        except ResourceError as error:
            if isinstance(error.__cause__, PermissionError) and os.path.exists(self._path(key)):  # noqa: PTH110
                return  # On Windows, another process is reading the same entry.
            self.write_error = getattr(error.__cause__, "strerror", None) or str(error)


class MemoryCache(Cache):
    """Writes nothing, and keeps the most recently used entries."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def _read(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def _write(self, key: str, payload: bytes) -> None:
        with self._lock:
            self._size += len(payload) - len(self._entries.pop(key, b""))
            self._entries[key] = payload
            while self._size > _MEMORY_BYTES:
                self._size -= len(self._entries.popitem(last=False)[1])


def _checksum(key: str, payload: bytes) -> bytes:
    return zlib.crc32(payload, zlib.crc32(key.encode())).to_bytes(_CHECKSUM_BYTES)
