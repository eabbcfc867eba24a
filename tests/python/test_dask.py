"""However a job is chunked, a cluster gives one machine's bits, work and verdict."""

from pathlib import Path

import bridle
import bridle.dask
import dask.array as da
import numpy as np
import pytest
from clusters import alone, assert_same_failure, assert_same_run, chunked, local_client
from samples import ROOT, SCALE, copier, eventually, fails, same

from examples import run_examples


@pytest.fixture(scope="module", autouse=True)
def client(tmp_path_factory):
    with local_client(tmp_path_factory.mktemp("dask"), threads_per_worker=2) as client:
        yield client


def example(name):
    return (ROOT / "examples" / f"{name}.bridle").read_text()


def spread(random, shape, dtype="f4"):
    """Over many magnitudes, so that any other order of adding them gives other bits."""
    return (random.standard_normal(shape) * 10.0 ** random.integers(-4, 5, shape)).astype(dtype)


def records(random, count, fields):
    values = np.zeros(count, fields)
    for name in values.dtype.names:
        values[name] = 8 * random.random(values[name].shape)
    return values


COLLECTORS = """
let a = input(f32)
let v = input(vec3)
let total = reduce(f32, sum)
let totals = reduce(vec3, sum)
let product = reduce(f64, prod)
let least = reduce(f16, min)
let place = reduce(f32, argmax)
let running = scan(f32, sum)
let runnings = scan(vec3, sum)
let highest = scan(i16, max)
let counted = scan(bool, sum)
let sums = scatter(f32, sum, 5, 3)
let tops = scatter(u8, max, 7)
let positive = emit(i32)
fn element(i) {
  total.add(a[i]); totals.add(v[i]); product.add(1.0 + 1e-5 * f64(a[i])); least.add(a[i]); place.add(a[i])
  running.add(a[i]); runnings.add(v[i]); highest.add(int(a[i])); counted.add(a[i] > 0.0)
  sums[i % 5, i % 3].add(a[i]); tops[i % 7].add(int(a[i]))
  for k in 0..2 { if v[i][k] > 0.0 { positive.add(2 * i + k) } }
}"""
GEOMETRY = """
let a = input(f32, edge: wrap)
let table = input(u8)
let rows = inout(i32, 3)
let far = output(vec2)
let o = output(f32, 2)
fn element(z, y, x) {
  rows[z, y, x, (x + y) % 3] += z * extent(1) + len(a)
  far[z, y, x] = vec2(a[extent(0) - 1 - z, x, y], table[(y * 7919 + x) % len(table)])
  o[z, y, x, x % 2] = sin(a[z - 1, y + 1, x - 2])
}"""
HALVED = """
let a = input([u8; 3])
let o = output(vec3)
domain(dim(a, 0) / 2, dim(a, 1) / 2)
fn element(y, x) { o[y, x] = vec3(a[2 * y, 2 * x]) + vec3(a[2 * y + 1, 2 * x + 1]) }"""
TRADE = [("time", "i8"), ("symbol", "i4"), ("shares", "i8"), ("price", "f8")]
PARTICLE = [("position", "f4", 3), ("velocity", "f4", 3), ("life", "f4")]
JOBS = {
    "collectors": (COLLECTORS, lambda r: {"a": spread(r, 70_001), "v": spread(r, (70_001, 3))}),
    "few": (COLLECTORS, lambda r: {"a": spread(r, 21), "v": spread(r, (21, 3))}),
    "none": (COLLECTORS, lambda r: {"a": spread(r, 0), "v": spread(r, (0, 3))}),
    "flat over two axes": (
        COLLECTORS,
        lambda r: {"a": spread(r, (9, 31), ">f8"), "v": spread(r, (9, 31, 3))},
    ),
    "geometry": (
        GEOMETRY,
        lambda r: {
            "a": spread(r, (5, 11, 7)),
            "table": r.integers(0, 256, 100),
            "rows": r.integers(0, 99, (3, 11, 7, 3), "i4"),
        },
    ),
    "halved": (HALVED, lambda r: {"a": r.integers(0, 256, (41, 30, 3), "u1")}),
    "life": (example("life"), lambda r: {"cells": r.integers(0, 2, (37, 53), "u1")}),
    "heat": (example("heat"), lambda r: {"plate": spread(r, (3, 700), "f8"), "rate": 0.1}),
    "trades": (
        example("trades"),
        lambda r: {"trades": records(r, 3000, TRADE), "symbols": 8, "threshold": 30},
    ),
    "particles": (example("particles"), lambda r: {"state": records(r, 999, PARTICLE), "frame": 3}),
}


@pytest.mark.parametrize("device", ["interp", "cpu", "gpu"])
@pytest.mark.parametrize("name", JOBS)
def test_any_chunking_gives_one_machines_run(name, device):
    source, make_values = JOBS[name]
    kernel = bridle.compile(source)
    random = np.random.default_rng(list(f"{name} {device}".encode()))
    values = make_values(random)
    expected = alone(kernel, values)
    for _ in range(3):
        shared = bridle.dask.run(kernel, chunked(values, random), device=device)
        assert_same_run(shared, expected)
        assert [each.partition(":")[0] for each in shared.devices] == [device]


@pytest.mark.parametrize("options", [{"verify": True}, {"force": {"autotune": "measure_variants"}}])
@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_portion_may_be_checked_and_tuned(device, options):
    kernel = bridle.compile(COLLECTORS)
    values = JOBS["collectors"][1](np.random.default_rng(1))
    shared = bridle.dask.run(kernel, values, device=device, chunk_elements=23_457, threads=2, **options)
    assert_same_run(shared, alone(kernel, values))


def test_a_stencil_and_a_running_sum_are_numpys():
    kernel = bridle.compile("""
        let a = input(i32, edge: wrap); let o = output(i32); let s = scan(i32, sum)
        fn element(y, x) { o[y, x] = a[y - 1, x] - a[y, x + 1]; s.add(a[y, x]) }""")
    a = np.arange(600, dtype="i4").reshape(20, 30) ** 2
    run = bridle.dask.run(kernel, {"a": da.from_array(a, (7, 30))})
    assert run["o"].chunks == run["s"].chunks == ((7, 7, 6), (30,))
    same((run["o"] + 1).compute(), np.roll(a, 1, 0) - np.roll(a, -1, 1) + 1)
    same(run["s"].compute(), a.cumsum(dtype="i8").reshape(20, 30))
    same(bridle.dask.run(copier("i32"), {"a": run["o"]})["o"].compute(), run["o"].compute())


def test_a_job_with_no_input_is_shared_out(client):
    kernel = bridle.compile(example("option"))
    assert_same_run(bridle.dask.run(kernel, shape=100_003, client=client), alone(kernel, {}, shape=100_003))


def test_indices_are_the_whole_jobs_and_only_what_is_read_is_computed():
    def chunk_of_indices(block_info):
        ((first, end),) = block_info[None]["array-location"]
        assert first == 2**40, "a chunk that no element reads was computed"
        return np.arange(first, end)

    a = da.map_blocks(chunk_of_indices, chunks=((2**40, 100, 2**30),), meta=np.zeros(0, "i8"))
    kernel = bridle.compile("""
        let a = input(i64); let o = output(i64)
        fn element(i: i64) { o[i] = a[1_099_511_627_776 + i] + len(a) }""")
    same(bridle.dask.run(kernel, {"a": a}, shape=100)["o"].compute(), np.arange(100) + 2**41 + 100 + 2**30)


def test_modules_travel_and_one_value_is_a_domain():
    source = "use mine\nlet a = input(f32); let o = output(f32)\nfn element(i) { o[i] = mine.twice(a[i]) }"
    kernel = bridle.compile(source, modules={"mine": "fn twice(x) { 2.0 * x }"})
    same(bridle.dask.run(kernel, {"a": da.asarray(np.float32(4))})["o"].compute(), 8, "f4")


RISKY = """
let a = input(i32)
let table = input(f32)
let o = output(f32, 2)
let h = scatter(i32, sum, 9)
let e = emit(i32)
fn element(i) {
  let k = a[i]
  while k > 9 limit 20 { k -= 1; e.add(k) }
  o[i, 0] = table[a[i]]
  h[i % 9].add(1)
}"""


def risky_values(*planted):
    a = np.arange(1000, dtype="i4") % 13
    for place, value in planted:
        a[place] = value
    return {"a": a, "table": np.zeros(50, "f4")}


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_limits_turn_exactly_where_they_do_on_one_machine(device):
    kernel, values = bridle.compile(RISKY), risky_values()
    parts = chunked(values, np.random.default_rng(2))
    whole = alone(kernel, values)
    work, emitted = whole.work, whole["e"].nbytes
    assert_same_run(bridle.dask.run(kernel, parts, budget=work, emit_limit=emitted, device=device), whole)
    error = assert_same_failure(kernel, values, parts, "over_budget", budget=work - 1, device=device)
    assert error.work > error.limit == work - 1
    assert_same_failure(kernel, values, parts, "over_budget", budget=100, device=device)
    assert_same_failure(kernel, values, parts, "over_output", emit_limit=emitted - 1, device=device)
    assert_same_failure(kernel, values, parts, "over_output", emit_limit=8, budget=work, device=device)
    assert_same_failure(kernel, values, parts, "over_budget", emit_limit=8, budget=work - 1, device=device)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_lowest_fault_wins_unless_a_limit_outranks_it(device):
    kernel, values = bridle.compile(RISKY), risky_values((411, 40), (412, -1), (950, -2))
    parts = values | {"a": da.from_array(values["a"], 137)}
    error = assert_same_failure(kernel, values, parts, "loop_limit", device=device)
    assert error.element == 411
    emitted = 4 * int(np.clip(values["a"] - 9, 0, 20).sum())
    assert_same_failure(
        kernel, values, parts, "loop_limit", budget=error.work, emit_limit=emitted, device=device
    )
    assert_same_failure(kernel, values, parts, "over_budget", budget=error.work - 1, device=device)
    assert_same_failure(kernel, values, parts, "over_output", emit_limit=emitted - 1, device=device)


def test_a_spent_budget_stops_the_rest_and_nothing_else(client):
    kernel = bridle.compile("let r = reduce(i32, sum)\nfn element(i) { for k in 0..100 { r.add(k * i) } }")
    portion = alone(kernel, {}, shape=100).work
    kept = da.arange(100, chunks=10).persist()
    with fails("over_budget") as caught:
        bridle.dask.run(kernel, shape=20_000, chunk_elements=100, budget=3 * portion)
    assert caught.value.work <= (3 + 2 * sum(client.nthreads().values())) * portion
    eventually(
        lambda: (
            not client.run_on_scheduler(
                lambda dask_scheduler: "bridle-spent" in str(list(dask_scheduler.tasks))
            )
        )
    )
    assert kept.sum().compute() == 4950


def test_reading_columns_takes_memory_for_those_alone():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    before = resident()
    whole = bridle._core.sparse_zeros(2, (256, 2**22))
    whole[:, :1000] = 1
    assert resident() - before < 2**25


def test_the_whole_job_is_admitted_first():
    kernel = bridle.compile("let o = output(f32)\nfn element(i: i64) { o[i] = 1.0 }")
    assert_same_failure(kernel, {}, {}, "over_memory", shape=2**29, origin="ai")
    assert_same_failure(kernel, {}, {}, "over_ceiling", shape=2**41, origin="lan")


def test_each_worker_admits_its_portions_itself(client):
    def set_limit(ops):
        bridle.default_runtime.ledger.set_limits(element_work=ops)

    kernel, values = bridle.compile(RISKY), risky_values()
    client.run(set_limit, 10)
    try:
        with fails("element_too_heavy") as caught:
            bridle.dask.run(kernel, values, origin="store")
        assert caught.value.limit == 10
        assert bridle.dask.run(kernel, values).work == alone(kernel, values).work
    finally:
        client.run(set_limit, 2**21)
    assert bridle.dask.run(kernel, values, origin="store").work == alone(kernel, values).work


def test_a_value_that_does_not_fit_is_named_by_its_place_in_the_whole():
    kernel = bridle.compile("let a = input(u8); let o = output(i32)\nfn element(i) { o[i] = a[0] }")
    a = np.ones((6, 8))
    a[4, 1], a[3, 6] = 0.5, 256
    error = assert_same_failure(kernel, {"a": a}, {"a": da.from_array(a, (3, 4))}, "bad_input")
    assert error.index == 30
    masked = np.ma.masked_greater(a, 2)
    parts = {"a": da.from_array(masked, (2, 4), asarray=False)}
    assert assert_same_failure(kernel, {"a": masked}, parts, "bad_input").index == 3
    parts = {"a": da.ma.masked_equal(da.arange(5, chunks=2), 3)}
    same(bridle.dask.run(copier("u8"), parts, fill=9)["o"].compute(), [0, 1, 2, 9, 4], "u1")


def test_wrong_calls():
    kernel, a = bridle.compile(SCALE), da.ones(10, chunks=3)
    for values, options, words in [
        ({}, {}, "needs `a`"),
        ({"a": a, "gian": 1}, {}, "did you mean `gain`"),
        ({"a": a, "o": a}, {}, "cannot be given an array"),
        ({"a": a[a > 0]}, {}, "unknown sizes"),
        ({"a": a.astype(complex)}, {}, "real numbers"),
        ({"a": a.to_delayed()[0]}, {}, "must be an array"),
        ({"a": a.map_blocks(lambda chunk: chunk[:1], dtype="f8")}, {}, r"shape \(1,\), where \(3,\)"),
        ({"a": da.zeros(4, dtype=[("x", "f4")])}, {}, "real numbers"),
        ({"a": a}, {"trace": 1}, "takes no `trace`"),
        ({"a": a}, {"budjet": 1}, "did you mean `budget`"),
        ({"a": a}, {"chunk_elements": 0}, "at least 1"),
        ({"a": a}, {"client": "tcp://127.0.0.1:1"}, "must be a `distributed.Client`"),
        ({"a": a}, {"device": "gpu:99"}, "99"),
    ]:
        with fails("bad_input", words):
            bridle.dask.run(kernel, values, **options)
    with fails("bad_input", "masked"):
        doubler = bridle.compile("let a = inout(f64)\nfn element(i) { a[i] *= 2.0 }")
        bridle.dask.run(doubler, {"a": da.ma.masked_equal(a, 1)})
    with fails("unsupported", "pipeline"):
        bridle.dask.run(bridle.Pipeline([kernel], repeat=2, feed={"o": "a"}), {"a": a})
    with fails("bad_input", "not Formula"):
        bridle.dask.run(bridle.Formula("a"), {"a": a})


def test_the_manuals_example():
    count, names = run_examples(ROOT / "docs" / "dask.md")
    assert count == 1
    assert names["run"]["next"].shape == (2000, 3000)
    assert names["run"]["changed"] == np.count_nonzero(
        np.asarray(names["run"]["next"]) != np.asarray(names["cells"])
    )
