"""Each page, followed from top to bottom as a new user would."""

import ast
import json
import re
import shutil
import socket
import tomllib
from pathlib import Path

import pytest

import editgauge
from editgauge.editors.generation.registry import EDITORS
from editgauge.suites.settings import read_settings
from tests.docs import project, shell
from tests.docs.pages import PAGES, ROOT, blocks
from tests.fakes import material_suite
from tests.layouts import write

pytestmark = pytest.mark.slow

PARSERS = {"python": ast.parse, "toml": tomllib.loads, "json": json.loads}
TRYON = 'editor = "tryon"'
SHOWN_ONLY = ("csv", "text")


@pytest.fixture(autouse=True)
def scratch(tmp_path, tmp_path_factory, monkeypatch, backbone, private_cache):
    """Work in an empty folder, with a small demo and no way to reach a service or the Hub."""
    attempts = []

    def refuse(*address, **_):
        attempts.append(address)
        raise OSError("The manual's commands must not use the network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("editgauge.scoring.models._downloads", lambda protocol: ())
    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path_factory.getbasetemp() / "docs-cache"))
    material_suite(demo := tmp_path / "demo", tasks=2)
    for kind, suffix in {"source": "jpg", "mask": "png", "reference": "jpg"}.items():
        shutil.copy(demo / kind / "000.png", demo / kind / f"room07.{suffix}")
    shutil.move(demo / "outputs/b", demo / "outputs/leaked")
    shutil.copy(demo / "outputs/leaked/000.png", demo / "outputs/leaked/room07.jpg")
    manifest = demo / "tasks.csv"
    manifest.write_text(manifest.read_text().replace("room", "surface"))
    monkeypatch.setattr("editgauge.scoring.demo.DEMO_SUITE", demo)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    yield
    assert not attempts


def read_as_its_kind(text):
    data = tomllib.loads(text)
    if "system" in data:
        # Not `read_systems`, which would look for the reader's own programs and folders.
        for system in data["system"]:
            keys = {key: system[key] for key in system.keys() - {"name", "track", "editor"}}
            assert system["track"] in EDITORS[system["editor"]].model_validate(keys).tracks()
    elif "extends" in data:
        editgauge.format_protocol(write(Path("block/protocol.toml"), text))
    else:
        read_settings(write(Path("block/suite.toml"), text).parent)


def follow(block, cli, monkeypatch):
    if block.language == "sh":
        for words in block.commands():
            shell.run(words, cli, monkeypatch) if block.runs else shell.parse(words)
    elif block.language == "yaml":
        for line in re.findall(r"editgauge [^\n|]*", block.text.replace("\\\n", " ")):
            shell.parse(line.split())
    elif block.language not in SHOWN_ONLY:
        assert block.language in PARSERS, "Name the block's language."
        PARSERS[block.language](block.text)
    if block.runs and block.file:
        write(Path(block.file), block.text.replace(TRYON, f"{TRYON}\nsteps = 1"))
    elif block.runs and block.language == "python":
        exec(block.text, {})
    elif block.runs and block.language == "toml":
        read_as_its_kind(block.text)


def follow_page(page, cli, monkeypatch):
    project.PROJECTS.get(page.name, project.rooms)()
    for block in blocks(page):
        try:
            follow(block, cli, monkeypatch)
        except Exception as error:
            error.add_note(f"In the block at {block.place}")
            raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_can_be_followed(page, cli, monkeypatch):
    follow_page(page, cli, monkeypatch)


def test_a_metric_of_one_file_gets_into_the_scores(cli, monkeypatch):
    follow_page(ROOT / "docs/contributing.md", cli, monkeypatch)
    found = editgauge.load_run("runs/bright").scores.set_index(["task", "system"])["brightness"]
    inside = editgauge.read_image("outputs/v2/001.png")[editgauge.read_mask("mask/001.png")]
    assert found["001", "v2"] == pytest.approx(inside.mean() / 255)


@pytest.mark.parametrize(
    "line", ["editgauge scor a b", "editgauge report run --formats md", "make nothing", "ls"]
)
def test_a_wrong_command_is_noticed_without_running_it(line):
    with pytest.raises(Exception, match=r"scor|--formats|nothing|ls"):
        shell.parse(line.split())
