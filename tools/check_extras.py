"""Check an installed editgauge's extras. `tools/check_install.sh` runs it in fresh environments.

Given an extra, it imports what that feature uses. Given none, it expects an install without any,
and checks that each feature names its install command.
"""

import contextlib
import io
import sys
from pathlib import Path

from editgauge.cli import main
from editgauge.core.extras import EXTRAS
from editgauge.scoring.demo import DEMO_SUITE

IMPORTS = {
    "diffusers": "import editgauge.editors.diffusers.running; from diffusers import FluxPipeline",
    "fid": "import editgauge.backends.backbones.inception",
    "gemini": "import editgauge.editors.hosted.gemini; from google.genai import Client",
    "heic": "import pillow_heif; pillow_heif.register_heif_opener()",
    "judge": "import editgauge.backends.backbones.vision_language, num2words, torchvision",
    "lpips": "import editgauge.backends.backbones.perceptual",
    "openai": "import editgauge.editors.hosted.openai; from openai import OpenAI",
    "parquet": "import editgauge.suites.tables.parquet, pyarrow.parquet",
    "ray": "import editgauge.backends.executors.cluster, ray",
    "tryon": "import editgauge.editors.tryon.pipeline, editgauge.editors.adapters.training.trainer",
}


def _file(name: str, content: str) -> str:
    Path(name).write_text(content, "utf-8")
    return name


def _commands() -> dict[str, list[str]]:
    suite = str(DEMO_SUITE)
    score = ["score", suite, f"{suite}/outputs/relit", "--out", "unused"]

    def generate(editor: str, keys: str = "") -> list[str]:
        table = f'[[system]]\nname = "a"\ntrack = "C"\neditor = "{editor}"\n{keys}'
        return ["generate", suite, _file(f"{editor}.toml", table), "--out", "unused"]

    def score_with(metric: str) -> list[str]:
        protocol = f'extends = "pixels"\n[metrics.{metric}]'
        return [*score, "--protocol", _file(f"{metric}.toml", protocol)]

    photo = _file("a.heic", "\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    return {
        "diffusers": generate("diffusers", 'preset = "flux-kontext-inpaint"'),
        "fid": score_with("frechet_inception"),
        "gemini": generate("gemini", 'model = "any"'),
        "heic": ["check", _file("heic.csv", f"id,source\na,{photo}")],
        "lpips": score_with("lpips_alex"),
        "openai": generate("openai", 'model = "any"'),
        "parquet": ["check", _file("tasks.parquet", "PAR1")],
        "ray": [*score, "--protocol", "pixels", "--executor", "ray"],
        "tryon": generate("tryon"),
    }


def _unhelpful() -> list[str]:
    faults, commands = [], _commands()
    for extra in commands:
        with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.suppress(SystemExit):
            main(commands[extra])
        if f'pip install ".[{extra}]"' not in said.getvalue():
            faults.append(f"Without {extra}, no install command is given: {said.getvalue()}")
    return faults


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--list"]:
            print(*EXTRAS)
        case [extra]:
            exec(IMPORTS[extra])
            print(f"{extra}: imports")
        case _:
            sys.exit("\n".join(_unhelpful()) or 0)
