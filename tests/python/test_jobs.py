"""Background jobs, tickets, ledgers and progress."""

import gc
import threading
import weakref

import bridle
import numpy as np
import pytest
from samples import ENDLESS, SCALE, SPIN, eventually, fails, same

IDLE = bridle.Stats()


@pytest.fixture
def runtime():
    runtime = bridle.Runtime()
    yield runtime
    eventually(lambda: runtime.ledger.stats() == IDLE)


def test_a_job_gives_its_result_every_time(runtime):
    job = runtime.compile(SCALE).submit({"a": [1, 2]})
    assert job.wait(10**400)
    assert job.done()
    assert job.result() is job.result()
    same(job.result()["o"], [2, 4], "f4")
    assert job.progress() == bridle.Progress("ended", 2, 2, job.result().work)


def test_a_job_is_followed_and_cancelled(runtime):
    job = runtime.compile(SPIN).submit(ENDLESS)
    eventually(lambda: job.progress().elements_done > 0)
    assert not job.wait(0.01)
    assert not job.done()
    assert runtime.ledger.stats().all.jobs == 1
    job.cancel()
    for _ in range(2):
        with fails("cancelled"):
            job.result()
    assert runtime.ledger.stats() == IDLE


def test_a_with_block_cancels_its_job(runtime):
    with runtime.compile(SPIN).submit(ENDLESS) as job:
        pass
    with fails("cancelled"):
        job.result()


def test_progress_is_reported_and_may_stop_the_run(runtime):
    kernel, seen = runtime.compile(SPIN), []
    run = kernel.run({**ENDLESS, "n": 3}, progress=seen.append)
    assert seen[-1] == bridle.Progress("ended", 3, 3, run.work)
    with pytest.raises(ZeroDivisionError):
        kernel.run(ENDLESS, progress=lambda progress: progress.elements_done and 1 / 0)


def test_other_threads_run_during_a_job(runtime):
    kernel, out = runtime.compile(SPIN), []
    with kernel.submit(ENDLESS) as job:
        waiter = threading.Thread(target=lambda: out.append(job.wait()))
        waiter.start()
        eventually(lambda: job.progress().elements_done > 0)
        assert out == []
    waiter.join()
    assert out == [True]


def test_a_dropped_job_runs_on_and_holds_its_arrays():
    ledger = bridle.Ledger(max_untrusted_in_flight=30)
    kernel = bridle.Runtime(ledger=ledger).compile(SCALE)
    given, out = bytearray([1, 2, 3, 4]), np.zeros(4, "f4")
    other = np.arange(4, dtype="f4")
    watched = weakref.ref(other)
    with kernel.admit({"a": other}, origin="ai"):
        kernel.submit({"a": given, "o": out}, origin="ai")
        last = kernel.submit({"a": other}, origin="ai")
        del other, kernel
        gc.collect()
        assert ledger.stats().waiting == 2
        assert watched() is not None
        with pytest.raises(BufferError):
            given.clear()
    same(last.result()["o"], [0, 2, 4, 6], "f4")
    same(out, [2, 4, 6, 8], "f4")
    assert watched() is None
    given.clear()


def test_a_ticket_holds_its_share_until_it_is_used(runtime):
    ticket = runtime.compile(SCALE).admit({"a": [1, 2]}, origin="store", budget=1000)
    assert runtime.ledger.stats() == bridle.Stats(ticket.charge, ticket.charge, 0)
    assert (ticket.charge.ops, ticket.estimate.work_limit) == (ticket.estimate.worst_case, 1000)
    same(ticket.submit().result()["o"], [2, 4], "f4")
    with fails("bad_input", "has been used"):
        ticket.run()


def test_a_dropped_ticket_returns_its_share(runtime):
    runtime.compile(SCALE).admit({"a": [1]})
    assert runtime.ledger.stats() == IDLE


def test_runtimes_share_a_ledger_whose_limits_change():
    ledger = bridle.Ledger(max_jobs=1)
    first, second = (bridle.Runtime(ledger=ledger).compile(SCALE) for _ in range(2))
    with first.admit({"a": [1]}):
        with fails("too_many_jobs"):
            second(a=np.ones(1, "f4"))
        ledger.set_limits(max_jobs=2, element_work=1e3)
        same(second(a=[1]), [2], "f4")
    assert [ledger.limits[name] for name in ("max_jobs", "element_work", "untrusted_memory")] == [
        2,
        1000,
        4 << 30,
    ]


def test_a_call_waits_for_a_busy_ledger_unless_told_to_refuse(runtime):
    kernel, a = runtime.compile(SCALE), np.ones(4, "f4")
    ticket = kernel.admit({"a": a}, origin="ai")
    runtime.ledger.set_limits(max_in_flight=ticket.charge.ops)
    with fails("device_busy"):
        kernel.run({"a": a}, origin="ai", when_busy="refuse")
    releaser = threading.Thread(
        target=lambda: (eventually(lambda: runtime.ledger.stats().waiting), ticket.release())
    )
    releaser.start()
    same(kernel(a=a), a * 2)
    releaser.join()
