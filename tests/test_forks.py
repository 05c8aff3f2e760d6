import os
import signal
import sys
import threading
import time
from functools import partial

import joblib
import pytest

from millsight import forks
from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.forks import Fork, ForkEnded, can_fork, meanwhile
from millsight.workflows import forked_workers

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning"),
]


@pytest.fixture
def fork():
    made = Fork()
    yield made
    made.end()


def fail(error):
    raise error


def test_a_callers_process_is_never_forked():
    assert not can_fork()
    assert meanwhile(os.getpid)() == os.getpid()


def test_nor_is_one_with_a_second_thread(monkeypatch):
    monkeypatch.setattr(forks, "is_own_process", lambda: True)
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert not can_fork()
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    assert meanwhile(os.getppid)() == os.getpid()


def test_a_mistake_comes_back_with_its_remedies(fork):
    remedy = Remedy("To go on", "--force")
    with pytest.raises(UserError) as raised:
        fork.call(lambda: fail(UserError("No.", [remedy])))
    assert raised.value.remedies == (remedy,)
    assert fork.call(lambda: 7) == 7


def test_an_error_that_cannot_be_pickled_still_says_where_it_arose(fork):
    with pytest.raises(RuntimeError, match=r"(?s)in fail.*KeyError"):
        fork.call(lambda: fail(KeyError(threading.Lock())))


def test_an_answer_that_nobody_waited_for_is_not_taken_for_the_next(fork):
    fork.begin(lambda: "stale")
    assert fork.call(lambda: "fresh") == "fresh"


def test_ctrl_c_is_left_to_the_parent_and_a_death_is_an_error(fork):
    pid = fork.call(os.getpid)
    os.kill(pid, signal.SIGINT)
    assert fork.call(os.getpid) == pid
    with pytest.raises(ForkEnded):
        fork.call(partial(os._exit, 1))
    with pytest.raises(ForkEnded):
        fork.call(os.getpid)


def test_forked_workers_keep_the_order_survive_an_error_and_tell_of_a_death(monkeypatch, request):
    def tracked():
        made = Fork()
        request.addfinalizer(made.end)
        return made

    def slowly(number):
        time.sleep(0.02 if number == 0 else 0)
        return 6 // (number + 1), os.getpid()

    monkeypatch.setattr(forked_workers, "Fork", tracked)
    workers = forked_workers.ForkedWorkers(2)
    with joblib.parallel_config(workers):
        with pytest.raises(ZeroDivisionError):
            joblib.Parallel(2)(joblib.delayed(slowly)(number) for number in range(-1, 20))
        results, pids = zip(*joblib.Parallel(2)(joblib.delayed(slowly)(number) for number in range(3)), strict=True)
        assert results == (6, 3, 2) and os.getpid() not in pids and not workers.has_lost_one
        with pytest.raises(ForkEnded):
            joblib.Parallel(2)([joblib.delayed(os._exit)(1)])
    assert workers.has_lost_one
