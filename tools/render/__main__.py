"""The command line: `python -m tools.render {suite,gbuffers} FOLDER`."""

import argparse
import logging
from pathlib import Path

import cv2
import drjit
import numpy as np

from tools.render.frames import Quality, render_gbuffer
from tools.render.rooms import PLAUSIBLE, make_room
from tools.render.tasks import write_suite


def write_gbuffers(
    folder: Path, *, rooms: int, seed: int, quality: Quality, swatches: Path | None = None
) -> None:
    """Render rooms to `<n>.npz` files, which `GBuffer.load` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    surfaces = list(PLAUSIBLE)
    for index in range(rooms):
        rng = np.random.default_rng([seed, index])
        room = make_room(rng, focus=surfaces[index % len(surfaces)], swatches=swatches)
        render_gbuffer(room, quality).save(folder / f"{index}.npz")


def main() -> None:
    """Parse the arguments and render."""
    parser = argparse.ArgumentParser("python -m tools.render", description="Render seeded rooms.")
    parser.add_argument("kind", choices=("suite", "gbuffers"), help="material tasks, or G-buffers")
    parser.add_argument("folder", type=Path, help="where to write")
    parser.add_argument("--count", type=int, default=18, help="number of rooms")
    parser.add_argument("--seed", type=int, default=0, help="0 gives the demo suite")
    parser.add_argument("--size", type=int, nargs=2, default=Quality.size, metavar=("W", "H"))
    parser.add_argument("--paths", type=float, default=Quality.paths, help="light paths per pixel")
    parser.add_argument("--swatches", type=Path, help="take textures from DIR/<label>/*.jpg|png")
    parser.add_argument("--threads", type=int, help="default: every core")
    args = parser.parse_args()
    if args.swatches and not args.swatches.is_dir():
        parser.error(f"--swatches: {args.swatches} is not a folder.")
    if min(args.count, args.paths, *args.size) <= 0 or args.seed < 0:
        parser.error("--count, --paths and --size must be positive, and --seed not negative.")
    if args.threads:
        drjit.set_thread_count(args.threads)
        cv2.setNumThreads(args.threads)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    quality = Quality(tuple(args.size), args.paths)
    if args.kind == "suite":
        write_suite(
            args.folder, tasks=args.count, seed=args.seed, quality=quality, swatches=args.swatches
        )
    else:
        write_gbuffers(
            args.folder, rooms=args.count, seed=args.seed, quality=quality, swatches=args.swatches
        )


if __name__ == "__main__":
    main()
