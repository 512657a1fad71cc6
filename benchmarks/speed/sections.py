"""The benchmark's sections. Each imports only what it needs."""

import argparse
from importlib import import_module

SECTIONS = {
    "ssim": "functions",
    "frechet": "functions",
    "pixels": "commands",
    "tables": "commands",
    "growth": "commands",
    "full": "commands",
}


def run_section(name: str, options: argparse.Namespace) -> None:
    section = getattr(import_module(f"benchmarks.speed.{SECTIONS[name]}"), name)
    print(f"{name}: {section.__doc__}", flush=True)
    section(options)
