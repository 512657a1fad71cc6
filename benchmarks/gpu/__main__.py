"""`python -m benchmarks.gpu [--device cuda] [--seeded] [--tryon SUITE] [--tasks N]`.

It scores the demo's rooms, with masks and from words, on the CPU and on the device, and fails if
they differ. A try-on suite is a folder with `tasks.csv` and `outputs/<system>/`.
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd
import tomli_w
import torch

import editgauge
from benchmarks.speed.verdicts import say
from benchmarks.workloads import Edit, as_batch, edits_of
from editgauge.scoring.demo import DEMO_SUITE

MAX_GAP = 0.001  # What `verify` allows between two machines.
SINGLES = 5


def protocol_file(name: str, precision: str, backbones: dict[str, Path], folder: Path) -> Path:
    tables = {backbone: {"model": str(place)} for backbone, place in backbones.items()}
    file = folder / f"{name}-{precision}.toml"
    file.write_text(tomli_w.dumps({"extends": name, "precision": precision, "backbones": tables}))
    return file


def measure(protocol: Path, device: str, edits: list[Edit]) -> tuple[pd.DataFrame, float, float]:
    """Return the scores, the seconds per output in a batch, and those of a new task alone."""
    scorer, firsts = editgauge.Scorer(protocol, device=device), {}
    for edit in edits:
        firsts.setdefault(edit["source"], edit)
    warming, *alone = [*firsts.values()][: SINGLES + 1]
    scorer(**warming)
    seconds = []
    for edit in alone:
        start = time.perf_counter()
        scorer(**edit)
        seconds.append(time.perf_counter() - start)
    rest = [e for e in edits if e["source"] not in {one["source"] for one in (warming, *alone)}]
    start = time.perf_counter()
    results = scorer.batch(**as_batch(rest))
    each = (time.perf_counter() - start) / len(rest)
    return pd.DataFrame([result.scores for result in results]), each, pd.Series(seconds).median()


def compare(title: str, files: dict[str, Path], device: str, edits: list[Edit]) -> bool:
    """Print the figures, and return whether full precision gave the CPU's scores."""
    print(title, flush=True)
    expected, slow, alone = measure(files["full"], "cpu", edits)
    judged = expected["quality"].count() if "quality" in expected else 0
    say(f"cpu: {slow:.3f} s per output, {alone:.3f} s alone; {judged} of {len(expected)} judged")
    gaps = {}
    for precision, file in files.items():
        scores, each, alone = measure(file, device, edits)
        # An empty score beside a number is as far off as can be.
        apart = (scores.fillna(-1) - expected.fillna(-1)).abs().fillna(1)
        gaps[precision] = apart.max().max()
        say(f"{device}, {precision}: {each:.3f} s ({slow / each:.1f}×), {alone:.3f} s alone")
        say(f"  largest gap {gaps[precision]:.1e}, in {apart.max().idxmax()}")
        if judged:
            flipped = int(apart["accepted"].sum())
            say(f"  in quality {apart['quality'].max():.1e}; {flipped} verdicts differ")
    return gaps["full"] <= MAX_GAP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seeded", action="store_true", help="download no weights")
    parser.add_argument("--tryon", type=Path, help="no try-on photos come with the project")
    parser.add_argument("--tasks", type=int, default=18, help=f"over {SINGLES + 1}")
    options = parser.parse_args()
    card = torch.cuda.get_device_name(options.device) if "cuda" in options.device else ""
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads {card}")
    suites = {
        "material, with masks": ("material", DEMO_SUITE, ("mask", "reference", "label")),
        "material, from words": ("material", DEMO_SUITE, ("instruction",)),
        "edit": ("edit", DEMO_SUITE, ("mask", "instruction")),
    }
    if options.tryon:
        suites["tryon"] = "tryon", options.tryon, ("reference",)
    with tempfile.TemporaryDirectory() as scratch:
        backbones, agreed = {}, []
        if options.seeded:
            from benchmarks.gpu.seeded import save_seeded

            backbones = save_seeded(Path(scratch))
        for title, (name, suite, columns) in suites.items():
            files = {p: protocol_file(name, p, backbones, Path(scratch)) for p in ("full", "half")}
            edits = edits_of(suite, columns, tasks=options.tasks)
            agreed.append(compare(title, files, options.device, edits))
    if "cuda" in options.device:
        say(f"{torch.cuda.max_memory_allocated(options.device) / 1e9:.1f} GB of the card at most")
    if not all(agreed):
        raise SystemExit(f"A score differs from the CPU's by over {MAX_GAP}.")


main()
