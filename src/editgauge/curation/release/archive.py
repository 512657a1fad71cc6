"""The bundle's container: a zip file in which any changed byte shows.

`SHA256SUMS` lists every member, so that a change can be named. The zip's comment ends the file
with the digest of all before it, which covers the headers too.
"""

import hashlib
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from editgauge.core.atomic import replacing
from editgauge.core.digests import digest_bytes, digest_file
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.paths import is_clutter
from editgauge.core.wording import option

SUMS_FILE = "SHA256SUMS"
MAX_MEMBERS = 5_000_000
MAX_EXPANSION = 200
"""How many times its own size a bundle may unpack to."""

_SEAL = b"editgauge sha256 "
_DIGITS = 64
_TEXT = (".csv", ".json", ".jsonl", ".toml", ".md", ".html", ".lock")
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNSAFE = re.compile(r"[\\\x00-\x1f]|^/|^[A-Za-z]:|//|/$|(^|/)\.+ *(/|$)")
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def pack(files: Mapping[str, Path], path: Path) -> str:
    """Write each file under its name, and return the digest of their list."""
    if unsafe := [str(file) for name, file in files.items() if _UNSAFE.search(name)]:
        raise InputError(f"{unsafe[0]!r}: this name cannot go into a zip file. Rename it.")
    with replacing(path) as partial:
        with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
            for name, file in sorted(files.items()):
                packing = zipfile.ZIP_DEFLATED if name.endswith(_TEXT) else zipfile.ZIP_STORED
                archive.write(file, name, packing)
            sums = (f"{digest_file(file)}  {name}\n" for name, file in sorted(files.items()))
            archive.writestr(SUMS_FILE, listing := "".join(sums).encode())
            archive.comment = _SEAL + bytes(_DIGITS)
        digest = _digest_before_seal(partial)
        with partial.open("r+b") as file_out:
            file_out.seek(-_DIGITS, os.SEEK_END)
            file_out.write(digest.encode())
    return digest_bytes(listing)


def unpack(path: Path, folder: Path) -> list[str]:
    """Unpack a bundle into an empty folder, and return what is wrong with the container.

    Only plain files are made, and none at all if a name would lead out of the folder.

    Raises:
        InputError: The file is no bundle, or is past a limit.
    """
    sealed = _ending(path).startswith(_SEAL)
    with path.open("rb") as file:
        if not (sealed or file.read(2) == b"PK"):
            raise InputError(f"{path}: is no bundle. Give the zip that `editgauge release` wrote.")
    intact = sealed and _ending(path).endswith(_digest_before_seal(path).encode())
    problems = [] if intact else [f"{path.name}: its bytes are not those that were released."]
    try:
        with zipfile.ZipFile(path) as archive:
            return [*problems, *_extract(archive, path, folder)]
    except InputError:
        raise
    except _BROKEN as error:
        return [*problems, f"{path.name}: cannot be opened as a zip file ({error})."]


def differences(folder: Path) -> Iterator[str]:
    """Name each file of an unpacked bundle that is changed, gone or new."""
    if not (folder / SUMS_FILE).is_file():
        yield f"{SUMS_FILE} is gone."
        return
    found = {
        file.relative_to(folder).as_posix(): file
        for file in folder.rglob("*")
        if file.is_file() and file != folder / SUMS_FILE
    }
    text = (folder / SUMS_FILE).read_bytes().decode(errors="replace")
    for line in text.removesuffix("\n").split("\n"):
        digest, _, name = line.partition("  ")
        if name not in found:
            yield f"{name or line!r} is listed in {SUMS_FILE}, but is gone."
        elif digest_file(found.pop(name)) != digest:
            yield f"{name} has changed."
    unlisted = sorted(name for name, file in found.items() if not is_clutter(file))
    yield from (f"{name!r} is not listed in {SUMS_FILE}." for name in unlisted)


def _extract(archive: zipfile.ZipFile, path: Path, folder: Path) -> Iterator[str]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    size = sum(member.file_size for member in members)
    if len(members) > MAX_MEMBERS or size > MAX_EXPANSION * path.stat().st_size:
        raise InputError(
            f"{path}: would unpack to {size:,} bytes in {len(members):,} files. The limits are "
            f"{MAX_EXPANSION} times its own size and {MAX_MEMBERS:,} files. Ask for a new copy."
        )
    root = folder.resolve()
    if unsafe := [m.filename for m in members if not _stays_inside(m.filename, root)]:
        yield from (f"{name!r} would be written outside the bundle's folder." for name in unsafe)
        return
    if size > shutil.disk_usage(root).free:
        raise ResourceError(
            f"{folder}: needs {size:,} free bytes. Choose a disk with {option('unpack')}."
        )
    for member in members:
        if member.header_offset < 0 or member.compress_type not in _PACKINGS:
            yield f"{member.filename!r} is damaged."
            continue
        target = root / member.filename
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, target.open("xb") as file:
                shutil.copyfileobj(packed, file)
        except (FileExistsError, NotADirectoryError):
            yield f"{member.filename!r} is in the bundle twice."
        except _BROKEN:
            yield f"{member.filename!r} is damaged."


def _stays_inside(name: str, root: Path) -> bool:
    return bool(name) and not _UNSAFE.search(name) and (root / name).resolve().is_relative_to(root)


def _ending(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_SEAL) - _DIGITS))
        return file.read()


def _digest_before_seal(path: Path) -> str:
    digest, left = hashlib.sha256(), path.stat().st_size - _DIGITS
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, 2**20))):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest()
