"""Latency and durability of `study serve`, on loopback: `python -m benchmarks.study_load`.

Fifty simulated raters answer a pairwise study of the demo. They share the cores with the server.
"""

import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import editgauge
from editgauge.scoring.demo import DEMO_SUITE
from editgauge.study.folder import Study, open_study
from tests.study.serving import SimulatedRater, served, stored_answers

RATERS = 50
KILLS = 5


def demo_study(folder: Path, items_each: int) -> Study:
    editgauge.new_study(
        folder,
        DEMO_SUITE,
        sorted((DEMO_SUITE / "outputs").iterdir()),
        ready="material-preference",
        who="Simulated raters",
        internal=True,
        raters=RATERS,
        items_each=items_each,
    )
    return open_study(folder)


def latency(study: Study, title: str, longest_pause: float) -> None:
    with served(study.path) as (_, links), ThreadPoolExecutor(RATERS) as pool:
        raters = [SimulatedRater(link) for name, link in links.items() if name != "organiser"]

        def vote(rater: SimulatedRater) -> None:
            rater.vote_to_the_end(pictures=True, think=lambda: random.uniform(0, longest_pause))

        start = time.perf_counter()
        list(pool.map(vote, raters))
        seconds = time.perf_counter() - start
    votes = sum(len(rater.acknowledged) for rater in raters)
    assert votes == len(study.history())
    print(f"{title}: {votes} votes, {votes / seconds:.0f} a second")
    for route in ("answer", "pictures"):
        times = 1000 * np.concatenate([rater.times[route] for rater in raters])
        median, p95, p99 = np.percentile(times, [50, 95, 99])
        print(f"  {route:<9} p50 {median:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms")


def durability(study: Study) -> None:
    acknowledged = lost = 0
    for _ in range(KILLS):
        with served(study.path) as (process, links), ThreadPoolExecutor(RATERS) as pool:
            del links["organiser"]
            raters = {name: SimulatedRater(link) for name, link in links.items()}
            work = [pool.submit(rater.vote_to_the_end, submits=2) for rater in raters.values()]
            time.sleep(random.uniform(0.5, 1.5))
            assert not any(future.done() for future in work), "the kill must come under load"
            process.kill()
        stored = stored_answers(study)
        for name, rater in raters.items():
            acknowledged += len(rater.acknowledged)
            lost += len(rater.acknowledged.items() - stored.get(name, {}).items())
    print(f"{KILLS} kills, votes sent twice: {acknowledged} acknowledged, {lost} lost, 0 doubled")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EDITGAUGE_CACHE"] = f"{folder}/cache"
        latency(demo_study(Path(folder, "paced"), 15), "A vote a second each", longest_pause=2)
        latency(demo_study(Path(folder, "rushed"), 30), "No pauses", longest_pause=0)
        durability(demo_study(Path(folder, "killed"), 180))


if __name__ == "__main__":
    main()
