"""Calling a kernel, and what comes back."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import bridle
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import SCALE, copier, fails, same

EVERY_RESULT = """
let a = input(i32)
let state = inout(i32)
let total = reduce(i32, sum)
let counts = scatter(i32, sum, 3)
let running = scan(i32, sum)
let class = emit(i32)
fn element(i) {
  state[i] += a[i]
  total.add(a[i])
  counts[a[i] % 3].add(1)
  running.add(a[i])
  if a[i] > 2 { class.add(a[i]) }
}
"""
PARTICLES = """
struct Tag { id: i32 }
struct P { pos: vec3, tag: Tag }
let p = input(P)
let push = param(P, P { pos: vec3(1.0), tag: Tag { id: 10 } })
let q = output(P)
fn element(i) { q[i] = P { pos: p[i].pos + push.pos, tag: Tag { id: p[i].tag.id + push.tag.id } } }
"""
PARTICLE = np.dtype([("pos", "f4", 3), ("tag", [("id", "i4")])])


@pytest.mark.parametrize("count", [0, 3, 100_000, 3_000_000])
def test_a_call_gives_the_one_result(count):
    a = np.arange(count, dtype=np.float32)
    same(bridle.compile(SCALE)(a=a, gain=3), a * np.float32(3))


@pytest.mark.parametrize("a", [np.array([1, 5, 3], np.int32), [1, 5, 3]])
def test_several_results_are_a_named_tuple(a):
    state = np.full(3, 10, np.int32)
    results = bridle.compile(EVERY_RESULT)(a=a, state=state)
    assert results._fields == ("state", "total", "counts", "running", "_4")
    assert results.state is state
    same(state, [11, 15, 13], "i4")
    assert type(results.total) is np.int64
    assert results.total == 9
    same(results.counts, [1, 1, 1], "i8")
    same(results.running, [1, 6, 9], "i8")
    same(results[4], [5, 3], "i4")
    assert pickle.loads(pickle.dumps(results)).total == 9


@pytest.mark.parametrize("device", ["interp", "cpu", "gpu"])
def test_a_run_has_its_report(device):
    kernel = bridle.compile(SCALE)
    run = kernel.run({"a": [1, 2, 3]}, device=device, origin="ai", budget=1e3, threads=1, priority="high")
    same(run["o"], [2, 4, 6], "f4")
    assert list(run) == ["o"]
    assert "a" not in run
    assert run.work == kernel.check({"a": [1, 2, 3]}).worst_case
    assert (run.elements, run.batches[0].elements) == (3, 3)
    assert run.device.startswith(device)
    assert (run.plan.device.choice, run.plan.device.reason) == (run.device, "the caller chose it")
    assert run.seconds.run > 0


def test_kernel_names_are_never_options():
    kernel = bridle.compile(
        "let self = input(i32); let device = param(i32); let shape = output(i32)\n"
        "fn element(i) { shape[i] = self[i] + device }"
    )
    same(kernel(self=[1], device=2), [3], "i4")


def test_a_shape_is_a_number_or_several():
    kernel = bridle.compile("let o = output(i32)\nfn element(i) { o[i] = i }")
    same(kernel.run(shape=3e0)["o"], [0, 1, 2], "i4")
    same(kernel.run(shape=np.array([2, 1]))["o"], [[0], [1]], "i4")
    same(kernel(o=np.empty(2, "i4")), [0, 1], "i4")


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("u64", 2**64 - 1, 2**64 - 1),
        ("i64", np.int64(-(2**63)), -(2**63)),
        ("i32", 4.0, 4),
        ("f64", 10**30, 1e30),
        ("f32", np.float16(0.5), 0.5),
        ("bool", np.True_, True),
        ("vec3", (1, 2.5, 3), [1, 2.5, 3]),
        ("[i64; 2]", [2**53 + 1, 2.0], [2**53 + 1, 2]),
    ],
)
def test_params_keep_their_values(name, given, expected):
    kernel = bridle.compile(
        f"let p = param({name}); let o = output({name}); domain(1)\nfn element(i) {{ o[i] = p }}"
    )
    assert kernel(p=given).tolist() == [expected]


def test_records_come_as_structured_arrays_dicts_or_fields():
    kernel = bridle.compile(PARTICLES)
    given = np.array([(7, (1, 2, 3), (4,))], [("extra", "u1"), ("pos", ">f8", 3), ("tag", [("id", "i2")])])
    expected = np.array([((2, 3, 4), (14,))], PARTICLE)
    same(kernel(p=given), expected)
    same(kernel(p={"pos": [[1, 2, 3]], "tag": {"id": [4]}}), expected)
    same(kernel.run({"p.pos": [[1, 2, 3]], "p.tag.id": [4]})["q"], expected)
    same(kernel(p=given, push=expected[0]), [((3, 5, 7), (18,))], PARTICLE)
    out = np.zeros(1, PARTICLE)
    assert kernel(p=given, q=out) is out
    same(out, expected)
    with fails("bad_input", "has no field `tag.id`"):
        kernel(p={"pos": [[1, 2, 3]]})
    with fails("bad_input", "`p` is a record"):
        kernel(p=np.zeros(3))
    with fails("bad_input", "given twice"):
        kernel.run({"p": given, "p.pos": [[1, 2, 3]]})


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame])
def test_a_table_is_an_input_of_records(table):
    kernel = bridle.compile(
        "struct T { price: f64, size: i32 }\nlet t = input(T); let total = reduce(f64, sum)\n"
        "fn element(i) { total.add(t[i].price * t[i].size) }"
    )
    assert kernel(t=table({"size": [2, 3], "name": ["a", "b"], "price": [0.5, 2.0]})) == 7


def test_check_explain_and_emit_need_no_values():
    kernel = bridle.compile(SCALE, name="scale")
    assert kernel.declarations[0] == bridle.Declaration(
        "a", "input", (bridle.Field("a", np.dtype("f4"), ()),)
    )
    estimate = kernel.check()
    assert (estimate.missing, estimate.worst_case, estimate.refusal) == (["a"], None, None)
    assert sum(line.ops for line in estimate.lines) == estimate.element_worst_case
    assert {line.source for line in estimate.lines} == {"scale"}
    assert kernel.check({"a": np.zeros((2, 5))}).results == {"o": (2, 5)}
    assert kernel.explain({"a": [1]}).device.choice == "interp"
    assert "fmul" in kernel.emit("llvm")
    assert "OpFMul" in kernel.emit("spirv")


def test_devices_are_listed():
    assert [device.device for device in bridle.devices()][:3] == ["interp", "cpu", "gpu:0"]


def test_a_kernel_pickles_as_its_source():
    modules = {"mine": "fn twice(x) { x * 2 }"}
    source = "use mine\nlet a = input(i32); let o = output(i32)\nfn element(i) { o[i] = mine.twice(a[i]) }"
    kernel = bridle.compile(source, name="twice", modules=modules)
    kernel.run({"a": [1]}, device="cpu")
    pickled = pickle.dumps(kernel)
    assert source.encode() in pickled
    assert len(pickled) < 300
    same(pickle.loads(pickled)(a=[4]), [8], "i4")
    assert pickle.loads(pickled).name == "twice"
    assert copy.deepcopy(kernel) is kernel


def test_threads_share_a_kernel():
    kernel = copier("i32")
    arrays = [np.arange(7**power, dtype="i4") for power in range(8)] * 8
    with ThreadPoolExecutor(4) as pool:
        for array, result in zip(arrays, pool.map(lambda a: kernel(a=a), arrays), strict=True):
            same(result, array)


def test_a_slot_keeps_the_last_good_kernel():
    slot, out = bridle.Slot(), np.zeros(2, "f4")
    values = {"a": [1, 2], "gain": 3, "unused": 1, "o": out}
    with fails("bad_input", "no kernel"):
        slot.run(values)
    good = bridle.compile(SCALE)
    slot.offer(good)
    slot.run(values, origin="livecode")
    slot.offer(bridle.compile(SCALE.replace("a[i]", "a[i + 1]")))
    same(slot.run({**values, "gain": 4})["o"], [4, 8], "f4")
    assert (slot.current, slot.failure.status) == (good, "out_of_bounds")


def test_a_slots_kernel_takes_the_fills_that_it_declares():
    slot = bridle.Slot()
    slot.offer(bridle.compile(SCALE))
    for _ in range(2):
        same(slot.run({"a": [None], "b": [None]}, fill={"a": 4, "b": 5})["o"], [8], "f4")


def test_a_busy_ledger_leaves_a_slots_offer_standing():
    kernel = bridle.Runtime(ledger=bridle.Ledger(max_jobs=1)).compile(SCALE)
    slot = bridle.Slot()
    slot.offer(kernel)
    with kernel.admit({"a": [1]}), fails("too_many_jobs"):
        slot.run({"a": [1]})
    same(slot.run({"a": [1]})["o"], [2], "f4")
