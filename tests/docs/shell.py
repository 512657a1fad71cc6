"""Parsing and running the manual's shell commands, in this process."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from glob import glob
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from editgauge.core.extras import EXTRAS
from editgauge.study.folder import open_study
from tests.docs.pages import ROOT
from tests.layouts import write
from tests.service.running import in_process
from tests.study.studies import cast_votes
from tools.reference import commands

COMMANDS = dict(commands())
SHORTER = {
    "editgauge adapter train": ["--steps", "1", "--samples", "0"],
    "editgauge probe": ["--tasks", "1", "--fault", "blur"],
    "editgauge tryon": ["--steps", "1"],
}
_STATUS = {"pass": 0, "inconclusive": 3, "regression": 1}
VERDICTS = {
    "editgauge compare": lambda found: _STATUS[found["outcome"]],
    "editgauge inspect": lambda found: {True: 0, False: 1, None: 3}[found["accepted"]],
    "editgauge adapter sweep": lambda found: min(
        (_STATUS[trial["comparison"]["outcome"]] for trial in found["trials"]),
        key=[*_STATUS.values()].index,
    ),
}
"""Drawn pictures can earn any verdict, so the status must be that of the one that was reached."""


def command_name(words):
    return max((name for name in COMMANDS if f"{' '.join(words)} ".startswith(f"{name} ")), key=len)


def parse(words):
    """Fail unless the command, its options, its target or its extras exist."""
    match words:
        case ["editgauge", *_] if ">" in words:
            parse(words[: words.index(">")])
        case ["editgauge", *_]:
            name = command_name(words)
            assert not hasattr(COMMANDS[name], "commands"), f"{words} names no command"
            COMMANDS[name].make_context(name, words[len(name.split()) :])
        case ["accelerate", "launch", *_]:
            parse(words[words.index("-m") + 1 :])
        case ["python", "-m", module, *_]:
            assert find_spec(module), module
        case ["python", script, *_]:
            assert (ROOT / script).is_file(), script
        case ["make", target, *_]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text(), target
        case ["pip", "install", "--index-url", _, "torch"]:
            pass
        case ["pip", "install", *_, what]:
            extras = re.fullmatch(r"\.(?:\[(.+)\])?", what)[1]
            assert not extras or set(extras.split(",")) <= EXTRAS.keys(), what
        case _:
            assert words[0] in ("cd", "curl", "export"), f"no way to check {words}"


def run(words, cli, monkeypatch):
    parse(words)
    match words:
        case ["pip", "install", "--editable", "."]:
            _install_here(monkeypatch)
        case ["editgauge", "study", "serve", study]:
            cast_votes(open_study(Path(study)))
        case ["editgauge", "serve", "--protocol", protocol, "--port", port]:
            monkeypatch.setenv(f"SERVED_ON_{port}", protocol)
        case ["curl", address, *fields]:
            _curl(urlsplit(address), fields)
        case ["editgauge", *_, ">", file]:
            Path(file).write_text(_output_of(words[:-2], cli), "utf-8")
        case ["editgauge", *_]:
            _output_of(words, cli)
        case _:
            raise AssertionError(f"{words} cannot run here. Put <!-- not run: REASON --> above it.")


def _output_of(words, cli):
    name = command_name(words)
    arguments = [*(path for word in words[1:] for path in _expand(word)), *SHORTER.get(name, ())]
    result, expected = cli(*arguments), 0
    if name in VERDICTS and result.out:
        expected = VERDICTS[name](json.loads(cli(*arguments, "--json").out))
    assert result.status == expected, f"{' '.join(words)}\n{result.err}"
    return result.out


def _curl(address, fields):
    """Call the service that the page started on that port, here on a free one."""
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    with in_process(os.environ[f"SERVED_ON_{address.port}"]) as service:
        command = ["curl", "--fail-with-body", "--noproxy", "*", service.url + address.path]
        answer = json.loads(subprocess.check_output([*command, *fields]))
    assert answer.get("prepared") or answer["accepted"] is not None


def _expand(word):
    if braces := re.fullmatch(r"(.*)\{(.*,.*)\}", word):
        return [braces[1] + ending for ending in braces[2].split(",")]
    return sorted(glob(word)) if "*" in word else [word]  # noqa: PTH207 - it skips hidden files


def _install_here(monkeypatch):
    """Do what pip does for an editable install: record the entry points, and extend the path."""
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    folder = Path(f"{project['name'].replace('-', '_')}-{project['version']}.dist-info")
    write(folder / "METADATA", f"Name: {project['name']}\nVersion: {project['version']}\n")
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    write(folder / "entry_points.txt", "\n".join(lines))
    monkeypatch.syspath_prepend(Path.cwd())
