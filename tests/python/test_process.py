"""Signals, forks, the exit, and the floating-point mode."""

import ctypes
import ctypes.util
import platform

import bridle
import numpy as np
import pyarrow as pa
import pytest
from samples import run_program, same


@pytest.mark.parametrize(
    "call",
    [
        "kernel(**ENDLESS)",
        "kernel.run(ENDLESS, device='interp')",
        "kernel.run(ENDLESS, progress=id)",
        "kernel.admit(ENDLESS).run()",
        "ledger.set_limits(max_in_flight=100); kernel(**ENDLESS)",
        "bridle.evaluate('sum(sin(a + b))', {'a': np.zeros((10**6, 1)), 'b': np.zeros(10**6)})",
    ],
)
def test_ctrl_c_stops_a_run(call):
    assert run_program(f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        kernel, ledger = bridle.compile(SPIN), bridle.default_runtime.ledger

        def interrupt():
            while ledger.stats().all.jobs == 0:
                time.sleep(0.01)
            time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        try:
            {call}
        except KeyboardInterrupt:
            while ledger.stats() != bridle.Stats():
                time.sleep(0.01)
            print(*bridle.compile(SCALE)(a=[4]))
    """) == ["8.0"]


def test_ctrl_c_stops_the_check_of_a_formulas_u64():
    assert run_program("""
        import signal
        windows = np.lib.stride_tricks.sliding_window_view(np.zeros(2 * 10**6, "u8"), 10**6)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            bridle.evaluate("sum(windows)")
        except KeyboardInterrupt:
            print("stopped")
    """) == ["stopped"]


def test_a_child_works_whatever_its_parents_threads_were_doing():
    printed = run_program("""
        kernel, formula = bridle.compile(SCALE), bridle.Formula("a * 2")
        ledger = bridle.default_runtime.ledger
        ledger.set_limits(max_jobs=77)
        a = np.ones(300_000, "f4")

        def compile_for_ever():
            while True:
                bridle.compile(SCALE).run({"a": a}, device="cpu")

        def run_for_ever():
            while True:
                kernel.run({"a": a}, device="cpu")
                formula(a=a)

        for target in compile_for_ever, run_for_ever:
            threading.Thread(target=target, daemon=True).start()
        job = bridle.compile(SPIN).submit(ENDLESS, priority="low")
        for turn in range(6):
            if os.fork() == 0:
                assert (ledger.stats(), ledger.limits["max_jobs"]) == (bridle.Stats(), 77)
                results = [kernel(a=a), kernel.run({"a": a}, device="cpu")["o"], formula(a=a)]
                print(int(sum(map(np.sum, results))), flush=True)
                try:
                    job.result()
                except bridle.Error as error:
                    del job, kernel
                    sys.exit("forked" not in error.message)
            assert os.wait()[1] == 0
        assert not job.done()
    """)
    assert printed == ["1800000"] * 6


@pytest.mark.parametrize(("parents_device", "expected"), [("cpu", "2.0"), ("gpu", "device_error")])
def test_a_childs_gpu_job_works_or_fails_clearly(parents_device, expected):
    assert run_program(f"""
        kernel = bridle.compile(SCALE)
        kernel.run({{"a": [1]}}, device="{parents_device}")
        if os.fork() == 0:
            try:
                print(*kernel.run({{"a": [1]}}, device="gpu")["o"])
            except bridle.Error as error:
                print(error.status)
            print(*kernel.run({{"a": [2]}}, device="cpu")["o"])
            sys.exit()
        assert os.wait()[1] == 0
    """) == [expected, "4.0"]


def test_a_pool_of_new_processes_takes_kernels_and_gives_errors():
    assert run_program("""
        import concurrent.futures, multiprocessing
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            kernel = bridle.compile(SCALE)
            run = pool.submit(kernel.run, {"a": [1]}, device="cpu").result()
            print(*run["o"], run.plan.device.choice, pool.submit(kernel).exception().status)
    """) == ["2.0", "cpu", "bad_input"]


@pytest.mark.parametrize(
    "start",
    [
        "job = kernel.submit(ENDLESS)",
        "[kernel.submit(ENDLESS) for _ in range(300)]",
        "job = kernel.submit(ENDLESS, device='gpu'); time.sleep(0.3)",
        "ticket = kernel.admit(ENDLESS)",
        "in_daemon(lambda: kernel(**ENDLESS))",
        "in_daemon(lambda: kernel.submit(ENDLESS).wait(1000))",
        "in_daemon(lambda: [bridle.compile(SCALE)(a=np.ones(10**4)) is None for _ in iter(int, 1)])",
    ],
)
def test_the_interpreter_exits_with_live_jobs(start):
    assert run_program(f"""
        def in_daemon(target):
            threading.Thread(target=target, daemon=True).start()
            time.sleep(0.05)

        kernel = bridle.compile(SPIN)
        {start}
        print("end")
    """) == ["end"]


def test_the_interpreter_exits_while_a_thread_makes_an_error():
    assert run_program("""
        def linger(*arguments):
            arrived.set()
            while True:
                time.sleep(0.001)

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        arrived, sys.slow, bridle.Error.__init__ = threading.Event(), Slow(), linger
        threading.Thread(target=bridle.compile, args=["x"], daemon=True).start()
        print(arrived.wait())
    """) == ["True"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it sets the MXCSR register")
@pytest.mark.parametrize("device", ["interp", "cpu"])
def test_the_callers_float_mode_neither_matters_nor_changes(device):
    source = (
        "let a = input(f32); let b = input(f64); let p = param(f32); let o = output([f64; 3])\n"
        "fn element(i) { o[i] = [f64(a[i] / 3.0), b[i] * 0.5, f64(p)] }"
    )
    values = {"a": pa.array([2**24 + 1, None]), "b": np.full(2, 1e-320), "p": 0.7}
    expected = np.array([[np.float32(2**24) / np.float32(3), 1e-320 / 2, np.float32(0.7)]] * 2)
    expected[1, 0] = np.nan

    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    usual, odd, after = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    libm.fegetenv(odd)
    odd[7] |= 0x8000 | 0x4000 | 0x40  # Flush to zero, round up, and read subnormals as zero.
    libm.fesetenv(odd)
    try:
        result = bridle.Runtime().compile(source).run(values, device=device)["o"]
        libm.fegetenv(after)
    finally:
        libm.fesetenv(usual)
    same(result, expected)
    assert after[7] >> 6 == odd[7] >> 6
