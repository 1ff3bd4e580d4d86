import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hullguard.core.compute import core_count, in_parallel, shares


def test_results_keep_their_order_also_when_calls_nest():
    assert in_parallel(lambda n: sum(in_parallel(abs, range(n))), range(20)) == [sum(range(n)) for n in range(20)]


def test_every_core_takes_a_job():
    together = threading.Barrier(core_count(), timeout=20)
    assert sorted(in_parallel(lambda _: together.wait(), range(core_count()))) == list(range(core_count()))


def test_an_error_is_raised_once_no_job_runs_any_more():
    running = set()

    def job(number):
        if number == 1:
            raise ValueError("broken")
        running.add(number)
        time.sleep(0.02)
        running.remove(number)

    with pytest.raises(ValueError, match="broken"):
        in_parallel(job, range(50))
    assert not running


@given(st.integers(0, 500), st.integers(1, 200))
def test_shares_hold_each_row_once(count, least):
    assert [row for part in shares(count, least) for row in range(count)[part]] == list(range(count))
