"""`kill -9` halfway, then the same command: every output once, none damaged."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from editgauge import read_image
from editgauge.core.digests import digest_file
from tests.editors.own import Project, eventually, has_ended
from tests.fakes import picture

pytestmark = pytest.mark.slow

TASKS = 4
MODEL = """
    import json, os, shutil, signal, sys, time

    def edit(request):
        print(1, file=open("log.txt", "a"))
        if len(open("log.txt").readlines()) == 3:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            open(request["output"], "wb").write(open(request["source"], "rb").read(500))
            json.dump([os.getpid(), request["output"]], open("soon", "w"))
            os.rename("soon", "halfway")
            time.sleep(600)
        shutil.copy(request["source"], request["output"])

    def load(start):
        return edit

    if __name__ == "__main__":
        edit({"source": sys.argv[1], "output": sys.argv[2]})
"""
# Every file reaches its place by a rename, so the moments before them are all the states there are.
DIE_BEFORE_RENAME = """
import os, sys
from editgauge.cli import main
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event == "os.rename" and str(arguments[1]).startswith(sys.argv[2]):
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(count)
main(sys.argv[3:])
"""


def assert_whole(project):
    names = [f"{number:03}" for number in range(TASKS)]
    files = [
        str(file.relative_to(project.out)) for file in project.out.rglob("*") if file.is_file()
    ]
    wanted = [*(f"{n}.png" for n in names), *(f"records/{n}.json" for n in names), "system.toml"]
    assert sorted(files) == wanted
    for number, record in enumerate(project.records()):
        assert record["sha256"] == digest_file(project.out / record["file"])
        assert np.array_equal(read_image(project.out / record["file"]), picture(number))


@pytest.mark.parametrize(
    "system",
    [
        {"editor": "command", "command": [sys.executable, "model.py", "{source}", "{output}"]},
        {"editor": "worker", "worker": "model.py"},
    ],
    ids=["command", "worker"],
)
def test_killed_while_the_editor_writes(tmp_path, cli, system):
    project = Project(tmp_path, cli, TASKS)
    project.write("model.py", MODEL)
    start = [sys.executable, "-c", "from editgauge.cli import main; main()"]
    with subprocess.Popen([*start, *project.arguments(**system)]) as first:
        try:
            assert eventually((tmp_path / "halfway").exists)
        finally:
            first.kill()
    finished = {file: file.stat().st_mtime_ns for file in project.out.glob("*.png")}
    assert len(finished) == 2

    assert project.generate(**system).status == 0
    assert len(project.log()) == TASKS + 1, "only the interrupted output is asked for twice"
    assert finished == {file: file.stat().st_mtime_ns for file in finished}
    orphan, half_written = json.loads((tmp_path / "halfway").read_text())
    assert eventually(lambda: has_ended(orphan) and not Path(half_written).parent.parent.exists())
    assert_whole(project)


@pytest.mark.parametrize(
    ("rename", "repeated"),
    [
        (1, 0),
        (5, 1),
        (6, 1),
        (7, 0),
    ],
    ids=["system file", "image beside its record", "record", "image into place"],
)
def test_killed_while_editgauge_writes(tmp_path, cli, rename, repeated):
    project = Project(tmp_path, cli, TASKS)
    script = 'echo 1 >> log.txt; cp "$1" "$2"'
    system = {"editor": "command", "command": ["sh", "-c", script, "sh", "{source}", "{output}"]}
    start = [sys.executable, "-c", DIE_BEFORE_RENAME, str(rename), project.out]
    assert subprocess.run([*start, *project.arguments(**system)]).returncode == -signal.SIGKILL
    assert len(list(project.out.glob("*.png"))) == (rename > 1)

    assert project.generate(**system).status == 0
    assert len(project.log()) == TASKS + repeated
    assert_whole(project)
