"""A worker that dies changes nothing."""

import os
import signal

import bridle
import bridle.dask
import dask.array as da
import numpy as np
from clusters import alone, assert_same_run, local_client
from distributed import WorkerPlugin
from samples import eventually, fails

SOURCE = """
let a = input(f32, edge: wrap)
let o = output(f32)
let total = reduce(f32, sum)
let running = scan(f32, sum)
let counts = scatter(i32, sum, 4)
let kept = emit(i32)
fn element(i) {
  if i % 100 == 50 { test.visit(i) }
  o[i] = a[i - 1] + a[i + 1]
  total.add(a[i]); running.add(a[i]); counts[i % 4].add(1)
  if a[i] > 0.9 { kept.add(i) }
}"""


def test_a_worker_is_killed_in_mid_job_and_its_portions_count_once(tmp_path):
    visits = tmp_path / "visits"
    visits.touch()

    def visit(element):
        is_first = str(element) not in visits.read_text().split()
        with visits.open("a") as log:
            log.write(f"{element}\n")
        if element == 1250 and is_first:
            os.kill(os.getpid(), signal.SIGKILL)

    class Visits(WorkerPlugin):
        def setup(self, worker):
            bridle.default_runtime.define("test.visit", visit, ["i32"], None, worst_cost=10)

    runtime = bridle.Runtime()
    runtime.define("test.visit", lambda element: None, ["i32"], None, worst_cost=10)
    kernel = runtime.compile(SOURCE)
    a = np.random.default_rng(3).random(2000, np.float32)
    expected = alone(kernel, {"a": a})

    with local_client(tmp_path, threads_per_worker=1) as client:
        with fails("compile_error", "on a worker"):
            bridle.dask.run(kernel, {"a": a})
        client.register_plugin(Visits())
        runtime.define("test.visit", lambda element: None, ["i32"], None, worst_cost=11)
        with fails("bad_input", "another worst cost"):
            bridle.dask.run(runtime.compile(SOURCE), {"a": a})
        visits.write_text("")

        run = bridle.dask.run(kernel, {"a": da.from_array(a, 100)}, budget=expected.work)
        assert_same_run(run, expected)
        assert visits.read_text().split().count("1250") >= 2

        # Results that are lost afterwards are made again.
        client.wait_for_workers(2)
        holder = next(iter(client.who_has(run["o"]).values()))[0]
        os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
        eventually(lambda: holder not in client.nthreads())
        assert_same_run(run, expected)
