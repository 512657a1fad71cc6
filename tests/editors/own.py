"""A small suite, and a way to run the user's own editor on it."""

import json
import subprocess
import time
from textwrap import dedent

import tomli_w

from tests.fakes import material_suite, read_manifest, write_manifest

INSTRUCTION = '-Make it {output} "é" $(touch pwned); `x`\nwood'


class Project:
    """A folder with tasks.csv, systems.toml and the user's code."""

    def __init__(self, folder, cli, tasks=2):
        self.folder, self.out, self._cli = folder, folder / "out" / "s", cli
        material_suite(folder, tasks=tasks, systems=())
        rows = read_manifest(folder / "tasks.csv")
        write_manifest(folder / "tasks.csv", [row | {"instruction": INSTRUCTION} for row in rows])

    def write(self, name, code):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(dedent(code), encoding="utf-8")

    def arguments(self, **keys):
        self.write("systems.toml", tomli_w.dumps({"system": [{"name": "s", "track": "B"} | keys]}))
        files = self.folder / "tasks.csv", self.folder / "systems.toml"
        return ["generate", *files, "--out", self.out.parent, "--json"]

    def generate(self, *options, **keys):
        return self._cli(*self.arguments(**keys), *options)

    def records(self):
        return [json.loads(file.read_text()) for file in sorted(self.out.rglob("records/*.json"))]

    def log(self):
        return [json.loads(line) for line in (self.folder / "log.txt").read_text().splitlines()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def has_ended(pid):
    """An orphan that nobody has reaped counts as ended."""
    try:
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(") ")[2].startswith("Z")
    except OSError:
        return subprocess.run(["sh", "-c", f"kill -0 {pid}"], capture_output=True).returncode != 0


def words(text):
    return " ".join(text.split())
