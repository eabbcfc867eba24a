"""Python's functions, called from kernels."""

import gc
import weakref

import bridle
import numpy as np
import pytest
from samples import SCALE, fails, run_program, same

CALLER = "let a = input(f64); let o = output(f64)\nfn element(i) { o[i] = my.f(a[i]) }"


def caller(function, runtime=None, **options):
    runtime = runtime or bridle.Runtime()
    runtime.define("my.f", function, ["f64"], "f64", **{"worst_cost": 10, **options})
    return runtime.compile(CALLER)


@pytest.mark.parametrize("device", ["interp", "cpu"])
def test_a_kernel_calls_python(device):
    a = np.arange(2000.0)
    same(caller(lambda x: x * x, thread_safe=True).run({"a": a}, device=device)["o"], a * a)


def test_every_form_of_argument_and_result():
    runtime, seen = bridle.Runtime(), []
    runtime.define(
        "my.note", lambda *given: seen.append(given), ["bool", "u64", "[u8; 4]"], None, worst_cost=1
    )
    runtime.define("my.turn", lambda v: v[::-1], ["vec3"], "vec3", worst_cost=1)
    kernel = runtime.compile("""
        let table = input(u8); let o = output(vec3); domain(1)
        fn element(i) {
          my.note(true, u64(0xFFFFFFFFFFFFFFFF), table)
          o[i] = my.turn(vec3(1.0, 2.0, 3.0))
        }""")
    same(kernel(table=[7, 8]), [[3, 2, 1]], "f4")
    assert seen[0][:2] == (True, 2**64 - 1)
    same(seen[0][2], [7, 8], "u1")
    with fails("host_function_failed", "at most 4"):
        kernel(table=bytes(5))


def test_an_exception_fails_the_job_and_is_its_cause():
    kernel = caller(lambda x: 1 / x)
    with fails("host_function_failed", "ZeroDivisionError") as caught:
        kernel(a=[1, 0, 0])
    assert (caught.value.element, caught.value.function, caught.value.line) == (1, "my.f", 2)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    same(kernel(a=[4]), [0.25], "f8")


def test_a_job_gives_its_cause_every_time():
    job = caller(lambda x: 1 / x).submit({"a": [0]})
    for _ in range(2):
        with fails("host_function_failed") as caught:
            job.result()
        assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    "function", [lambda x: None, lambda x: "1", lambda x: [1, 2], lambda: 1, SystemExit, exit]
)
def test_a_wrong_result_fails_the_job(function):
    with fails("host_function_failed"):
        caller(function)(a=[1])


def test_a_call_counts_its_cost():
    values = {"a": [3, 1000, -5]}
    assert caller(abs).run(values).work - caller(abs, cost=int).run(values).work == 30 - (3 + 10 + 1)
    with fails("host_function_failed", "TypeError"):
        caller(abs, cost=str)(a=[1])


def test_a_function_is_closed_to_other_origins_unless_opened():
    kernel = caller(abs, open_to=["ai"])
    same(kernel.run({"a": [-1]}, origin="ai")["o"], [1], "f8")
    with fails("compile_error", "does not let"):
        kernel.run({"a": [-1]}, origin="store")


def test_a_kernel_keeps_the_function_that_it_was_compiled_with():
    runtime = bridle.Runtime()
    old, new = caller(lambda x: 1, runtime), caller(lambda x: 2, runtime)
    gc.collect()
    assert (old(a=[0])[0], new(a=[0])[0]) == (1, 2)


def test_a_function_may_run_a_job_on_its_own_runtime():
    runtime = bridle.Runtime(threads=1)
    inner = runtime.compile(SCALE)
    same(caller(lambda x: inner.run({"a": [x]}, device="cpu")["o"][0], runtime)(a=[1, 2]), [2, 4], "f8")


def test_a_runtime_that_its_function_refers_to_is_collected():
    def use():
        runtime = bridle.Runtime()
        caller(lambda x: id(runtime), runtime)(a=[1])
        return weakref.ref(runtime)

    watched = use()
    gc.collect()
    assert watched() is None


@pytest.mark.parametrize(
    "change",
    [
        {"name": "f"},
        {"function": 1},
        {"parameters": "f32"},
        {"parameters": ["float"]},
        {"parameters": ["u8"]},
        {"result": "[f32; 2]"},
        {"worst_cost": 0},
        {"open_to": ["all"]},
        {"open_to": "ai"},
    ],
)
def test_a_wrong_definition(change):
    definition = {"name": "my.f", "function": abs, "parameters": ["f32"], "result": "f32", "worst_cost": 1}
    with fails("bad_input"):
        bridle.Runtime().define(**definition | change)


@pytest.mark.parametrize("body", ["x", "time.sleep(1000)", "[0 for _ in iter(int, 1) if False]"])
def test_the_interpreter_exits_during_a_call(body):
    assert run_program(f"""
        called = threading.Event()
        bridle.default_runtime.define("my.f", lambda x: called.set() or {body}, ["f64"], "f64", worst_cost=1)
        bridle.compile({CALLER!r}).submit({{"a": np.zeros(10**7)}})
        print(called.wait())
    """) == ["True"]


def test_a_forked_child_calls_the_functions_that_its_kernels_had():
    assert run_program(f"""
        kernels = []
        for function in abs, lambda x: x * 3:
            bridle.default_runtime.define("my.f", function, ["f64"], "f64", worst_cost=1)
            kernels.append(bridle.compile({CALLER!r}))
        with kernels[1].submit({{"a": np.zeros(10**7)}}):
            if os.fork() == 0:
                print(*[kernel(a=[-1])[0] for kernel in kernels])
                sys.exit()
            assert os.wait()[1] == 0
    """) == ["1.0", "-3.0"]
