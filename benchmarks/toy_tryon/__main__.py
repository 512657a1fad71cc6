"""Does a small Flux Fill learn? `python -m benchmarks.toy_tryon WORK [--seed N]`.

WORK must be new, and keeps all that is made. The exit status is 1 if a claim fails.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

import editgauge
from benchmarks.toy_tryon.experiment import Toy, contrast, errors, kept_gain, make_toy
from benchmarks.toy_tryon.people import SPECIAL
from editgauge.images.files import encode_png

BASE_STEPS, EXPERT_STEPS = 800, 250
TRAINING, HELD_OUT = 48, 16
SHOWN = 4
# Baseline, candidate, and the kind on which `compare` must call the candidate better.
CLAIMS = (
    ("base", "wrap", "wrap"),
    ("base", "skirt", "skirt"),
    ("base", "merged", "wrap"),
    ("base", "merged", "skirt"),
    ("wrap", "wrap-pose", "wrap"),
)


def picture(toy: Toy, systems: list[str]) -> bytes:
    """Show the first held-out tasks, a row each: garment, person, the systems, and the truth."""
    suite, rows = toy.held_out.parent, []
    for task in (f"{suite.name}-{number:03}" for number in range(SHOWN)):
        files = [suite / f"{task}-reference.png", suite / f"{task}-source.png"]
        files += [toy.work / "outputs" / system / f"{task}.png" for system in systems]
        files.append(suite / f"{task}-truth.png")
        rows.append(np.hstack([editgauge.read_image(file) for file in files]))
    return encode_png(np.vstack(rows))


def report(run: editgauge.Run, systems: list[str]) -> bool:
    """Print the errors and the verdicts, and tell whether every claim holds."""
    error, held = errors(run), []
    print(f"{'1000 x MSE':12}" + "".join(f"{kind:>8}" for kind in SPECIAL))
    for system in systems:
        print(f"{system:12}" + "".join(f"{1000 * error[system][kind]:8.1f}" for kind in SPECIAL))
    for baseline, candidate, kind in CLAIMS:
        row = contrast(run, baseline, candidate, kind)
        held.append(row.verdict == "better")
        print(
            f"{candidate} against {baseline}, on {row.n} {kind}s: {row.verdict}, "
            f"{row.difference:+.1f} dB ({row.low:+.1f} to {row.high:+.1f})"
        )
    for kind in SPECIAL:
        kept = kept_gain(run, kind)
        held.append(kept > 0.5)
        print(f"The merge keeps {kept:.0%} of the {kind} expert's gain.")
    return all(held)


def main() -> int:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.work.exists():
        parser.error(f"{options.work} exists. Name a new folder.")
    torch.set_num_threads(1)
    toy = make_toy(
        options.work, seed=options.seed, base_steps=BASE_STEPS, training=TRAINING, held_out=HELD_OUT
    )
    experts = {kind: toy.train(kind, steps=EXPERT_STEPS) for kind in SPECIAL}
    adapters = {
        "base": None,
        **experts,
        "merged": toy.merge(*experts.values()),
        "wrap-pose": toy.train("wrap", steps=EXPERT_STEPS, pose=True),
    }
    run = toy.judge(adapters)
    (toy.work / "outputs.png").write_bytes(picture(toy, list(adapters)))
    return 0 if report(run, list(adapters)) else 1


if __name__ == "__main__":
    sys.exit(main())
