"""A folder's files change all together or not at all, wherever the writer dies."""

import itertools
import os
import shutil
import threading
from pathlib import Path

import pytest

from editgauge.core.atomic import partial_in, write_atomically
from editgauge.core.errors import InputError
from editgauge.core.folders import lock_folder
from editgauge.core.updates import read_together, write_together

OLD = {"first": b"old 1", "kept": b"old 2", "dropped": b"old 3"}
NEW = {"first": b"new 1", "kept": b"new 2", "added": b"new 3"}
NAMES = list(OLD | NEW)


def test_a_writer_that_dies_at_any_step_leaves_the_old_files_or_the_new(tmp_path, monkeypatch):
    folder, steps, remains = tmp_path / "folder", itertools.count(), []
    write_together(folder, OLD)

    def after_a_copy(call):
        def step(*arguments, **options):
            remains.append(shutil.copytree(folder, tmp_path / str(next(steps))))
            return call(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", after_a_copy(os.fsync))
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
        write_together(folder, NEW | {"dropped": b""})

    seen = [read_together(left, NAMES) for left in remains]
    assert [files for files, _ in itertools.groupby(seen)] == [OLD, NEW]
    for left, files in zip(remains, seen, strict=True):
        with lock_folder(left):
            found = {f.name: f.read_bytes() for f in left.iterdir() if f.suffix != ".lock"}
        assert found == files


def test_a_reader_beside_a_writer_never_gets_a_mixture(tmp_path):
    def write(numbers):
        for number in numbers:
            write_together(tmp_path, dict.fromkeys(NAMES, str(number)))

    write([0])
    writer = threading.Thread(target=write, args=[range(1, 60)])
    writer.start()
    while writer.is_alive():
        files = read_together(tmp_path, NAMES)
        assert (len(files), len(set(files.values()))) == (len(NAMES), 1)


def test_a_folder_in_a_files_place_stops_the_whole_update(tmp_path):
    write_together(tmp_path, OLD)
    (tmp_path / "added").mkdir()
    with pytest.raises(InputError, match="added: is a folder"):
        write_together(tmp_path, NEW)
    assert read_together(tmp_path, list(OLD)) == OLD


def test_any_write_removes_only_our_own_abandoned_partial_files(tmp_path):
    abandoned, recent = (tmp_path / partial_in(tmp_path / "other").name for _ in range(2))
    users = tmp_path / ".download.partial"
    for file in (abandoned, recent, users):
        file.touch()
    for file in (abandoned, users):
        os.utime(file, (0, 0))
    write_atomically(tmp_path / "file", "text")
    assert set(tmp_path.iterdir()) == {recent, users, tmp_path / "file"}
