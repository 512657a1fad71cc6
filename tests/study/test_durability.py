"""A real server, killed under load."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.study.serving import SimulatedRater, served, stored_answers
from tests.study.studies import make_study

pytestmark = pytest.mark.slow


def test_no_acknowledged_vote_is_lost_or_doubled_by_a_kill_and_double_submits(tmp_path):
    study = make_study(tmp_path, raters=12, items=24, checks={"attention": 20})
    acknowledged, every_links = {}, []
    for kill_after in (100, None):
        with served(study.path) as (process, links), ThreadPoolExecutor(12) as pool:
            raters = {name: SimulatedRater(links[name]) for name in links if name != "organiser"}
            every_links.append([rater.path for rater in raters.values()])
            work = [pool.submit(rater.vote_to_the_end, submits=2) for rater in raters.values()]
            while kill_after and not all(future.done() for future in work):
                if sum(len(rater.acknowledged) for rater in raters.values()) >= kill_after:
                    process.kill()
                time.sleep(0.002)
            for future in work:
                future.result()
        stored = stored_answers(study)
        for name, rater in raters.items():
            acknowledged.setdefault(name, {}).update(rater.acknowledged)
            assert acknowledged[name].items() <= stored.get(name, {}).items()
        total = 12 * (24 + 20 + study.protocol.checks.repeats)
        assert (sum(map(len, stored.values())) == total) == (kill_after is None)
    assert every_links[0] == every_links[1]
