import multiprocessing
import os
import sys
import time
from functools import partial

import pytest

from hepatica.core import FitError
from hepatica.validation import Workers


def results_of(tasks, jobs):
    results = {}
    Workers(jobs).run(tasks, results.__setitem__)
    return [results[position] for position in range(len(tasks))]


def meeting(folder, in_other_process):
    """Two tasks that wait for each other, so that they need two processes."""
    parent = os.getpid()

    def task(own, other):
        (folder / own).touch()
        deadline = time.monotonic() + 120
        while not (folder / other).exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        return "here" if os.getpid() == parent else in_other_process()

    return [partial(task, "a", "b"), partial(task, "b", "a")]


def test_results_come_back_by_position():
    assert results_of([partial(pow, base, 2) for base in range(5)], jobs=3) == [0, 1, 4, 9, 16]


def test_another_process_shares_the_work(tmp_path):
    assert sorted(results_of(meeting(tmp_path, lambda: "there"), jobs=2)) == ["here", "there"]


def test_an_error_in_another_process_is_raised_here(tmp_path):
    with pytest.raises(ZeroDivisionError):
        results_of(meeting(tmp_path, lambda: 1 / 0), jobs=2)


def test_a_process_that_dies_is_reported(tmp_path):
    with pytest.raises(FitError, match="smaller --jobs"):
        results_of(meeting(tmp_path, lambda: os._exit(9)), jobs=2)


def test_a_process_with_a_head_start_joins_with_its_imports_done(tmp_path):
    with Workers(2).head_start("colorsys:rgb_to_hsv"):
        (spare,) = multiprocessing.active_children()
        tasks = meeting(tmp_path, lambda: (os.getpid(), "colorsys" in sys.modules))
        assert (spare.pid, True) in results_of(tasks, jobs=2)


def test_an_unused_head_start_leaves_no_process_behind(tmp_path):
    with pytest.raises(KeyError), Workers(2).head_start("colorsys"):
        raise KeyError
    assert not multiprocessing.active_children()
    assert sorted(results_of(meeting(tmp_path, lambda: "there"), jobs=2)) == ["here", "there"]


@pytest.mark.parametrize("workers", [Workers(1), Workers(2, "tcp://scheduler:8786")])
def test_no_head_start_where_no_local_process_will_join(workers):
    with workers.head_start("colorsys"):
        assert not multiprocessing.active_children()
