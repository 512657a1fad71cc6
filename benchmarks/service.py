"""`python -m benchmarks.service PROTOCOL SUITE [--columns mask reference] [--requests 1000]`.

It starts `editgauge serve` on loopback, and measures a verdict after its inputs were sent ahead,
eight callers beside `Scorer.batch`, and a long run with bad requests and callers that hang up. A
suite is a folder with 20 tasks in `tasks.csv`, and `outputs/<system>/`. Memory is read on Linux.
"""

import argparse
import random
import statistics
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx2
import numpy as np

import editgauge
from benchmarks.speed.verdicts import at_least, say, under
from benchmarks.workloads import Edit, as_batch, edits_of
from editgauge.images.files import encode_png
from tests.service.running import own_process

CALLERS, TIMED_ALONE = 8, 10
BAD = (
    {"output": b"no picture"},
    {"source": b""},
    {"mask": encode_png(np.ones((9, 500), bool))},
    {"output": bytes(33 * 2**20)},
    {"picture": b"of no known field"},
)


def post(client: httpx2.Client, edit: dict, route: str = "/v1/inspect", **options):
    sent = {name: v.read_bytes() if isinstance(v, Path) else v for name, v in edit.items()}
    texts = {name: value for name, value in sent.items() if isinstance(value, str)}
    files = {name: value for name, value in sent.items() if name not in texts}
    return client.post(route, files=files, data=texts, **options)


def gap(answer: dict, result: editgauge.Result) -> float:
    if answer["scores"].keys() != result.scores.keys():
        return np.inf
    return max(abs(answer["scores"][name] - value) for name, value in result.scores.items())


def memory(client: httpx2.Client) -> float:
    lines = client.get("/metrics").text.splitlines()
    return float(next(x for x in lines if x.startswith("process_resident")).split()[1]) / 1e9


def sent_ahead(client: httpx2.Client, edits: list[Edit]) -> None:
    """New tasks take turns: one comes whole, and the next after its inputs."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for number, edit in enumerate(edits):
        if ahead := bool(number % 2):
            inputs = {name: value for name, value in edit.items() if name != "output"}
            post(client, inputs, "/v1/prepare").raise_for_status()
        seconds[ahead].append(post(client, edit).raise_for_status().elapsed.total_seconds())
    new, known = (statistics.median(seconds[ahead]) for ahead in (False, True))
    say(f"a new task {new:.2f} s, one that was sent ahead {known:.2f} s")
    under("sent ahead, over new", known / new, 0.5, "×")


def throughput(client: httpx2.Client, scorer: editgauge.Scorer, edits: list[Edit]) -> list:
    """Each takes half of the edits in turn. Return the scorer's results."""
    direct, served, results, answers = 0.0, 0.0, [], []
    for half in edits[: len(edits) // 2], edits[len(edits) // 2 :]:
        start = time.perf_counter()
        results += scorer.batch(**as_batch(half))
        direct, start = direct + time.perf_counter() - start, time.perf_counter()
        with ThreadPoolExecutor(CALLERS) as callers:
            answers += callers.map(partial(post, client), half)
        served += time.perf_counter() - start
    say(f"{len(edits)} edits: Scorer.batch {direct:.1f} s, {CALLERS} callers {served:.1f} s")
    at_least("the service's share of that throughput", 100 * direct / served, 90, "%")
    worst = max(gap(a.json(), result) for a, result in zip(answers, results, strict=True))
    under("the largest gap in a score", worst * 1e5, 1, "e-5")
    return results


def endurance(client: httpx2.Client, edits: list[Edit], results: list, requests: int) -> None:
    """An instruction of its own makes each a new task, so that what is remembered turns over.

    It moves no score of a try-on, so this is for `tryon` alone.
    """

    def call(number: int) -> tuple[str, float]:
        luck = random.Random(number)
        index, kind = luck.randrange(len(edits)), luck.random()
        edit = edits[index] | {"instruction": f"Order {number}."}
        if kind < 0.1:
            answer = post(client, edit | luck.choice(BAD))
            is_right = answer.is_client_error and answer.json()["problems"][0]["field"]
            return "refused" if is_right else "WRONG", memory(client)
        with suppress(httpx2.TimeoutException):
            answer = post(client, edit, timeout=luck.uniform(0.01, 1) if kind < 0.15 else 600)
            is_right = answer.is_success and gap(answer.json(), results[index]) <= 1e-5
            return "right" if is_right else "WRONG", memory(client)
        return "hung up", memory(client)

    with ThreadPoolExecutor(CALLERS) as callers:
        outcomes, sizes = zip(*callers.map(call, range(requests)), strict=True)
    say(", ".join(f"{count} {outcome}" for outcome, count in Counter(outcomes).items()))
    say("GB, by fifths: " + ", ".join(f"{max(part):.2f}" for part in np.array_split(sizes, 5)))
    under("memory", max(sizes), 3, " GB")
    if "WRONG" in outcomes:
        raise SystemExit("Some answers were wrong.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol")
    parser.add_argument("suite", type=Path)
    parser.add_argument("--columns", nargs="*", default=["reference"])
    parser.add_argument("--requests", type=int, default=1000)
    options = parser.parse_args()
    edits = edits_of(options.suite, options.columns, tasks=20)
    alone = [*{edit["source"]: edit for edit in edits}.values()][:TIMED_ALONE]
    rest = [edit for edit in edits if edit["source"] not in {one["source"] for one in alone}]
    scorer = editgauge.Scorer(options.protocol).warm()
    with own_process("--protocol", options.protocol, stderr=subprocess.DEVNULL) as (_, client):
        sent_ahead(client, alone)
        results = throughput(client, scorer, rest)
        if options.requests and options.protocol == "tryon":
            endurance(client, rest, results, options.requests)


main()
