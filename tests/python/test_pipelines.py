"""Pipelines, and the options and reports of the plan."""

import pickle

import bridle
import numpy as np
import pytest

DOUBLE = "let a = input(i32); let b = output(i32); fn element(i) { b[i] = 2 * a[i] }"
TOTAL = "let b = input(i32); let t = reduce(i32, sum); fn element(i) { t.add(b[i]) }"
A = np.arange(4, dtype=np.int32)


def test_a_pipeline_is_called_and_pickled_like_a_kernel():
    stages = [bridle.compile(DOUBLE), bridle.compile(TOTAL)]
    assert bridle.Pipeline(stages)(a=A) == 12
    repeated = pickle.loads(pickle.dumps(bridle.Pipeline(stages, repeat=3, feed={"b": "a"})))
    b, t = repeated(a=A)
    assert (b.tolist(), t) == ([0, 8, 16, 24], 48)
    assert bridle.Pipeline(stages, keep=["b"]).run({"a": A}, rows=range(1, 3))["b"].tolist() == [2, 4]


def test_the_plan_is_forced_and_reported():
    pipeline = bridle.Pipeline([bridle.compile(DOUBLE), bridle.compile(TOTAL)])
    assert pipeline.explain({"a": A}).fusion.figures == {"stages": 2, "kernels": 1}
    run = pipeline.run({"a": A}, device="cpu", force={"fusion": "isolated"}, verify=True, trace=3)
    assert [batch.stage for batch in run.batches] == [1, 2]
    assert run.plan.accuracy.figures["checked_elements"] == 8
    assert ("mul", 6) in [(step.operation, step.value) for step in run.trace.steps]


def test_a_fault_names_its_stage_and_step():
    wander = bridle.compile("let a = input(i32); let b = output(i32); fn element(i) { b[i] = a[a[i]] + 1 }")
    with pytest.raises(bridle.RunError) as raised:
        bridle.Pipeline([wander], repeat=5, feed={"b": "a"})(a=A)
    assert (raised.value.stage, raised.value.step, raised.value.element) == (1, 2, 3)


@pytest.mark.parametrize(
    "options", [{"repeat": 0}, {"repeat": -1}, {"feed": ["b"]}, {"feed": {"b": "z"}}, {"keep": "b"}]
)
def test_wrong_options_are_bad_input(options):
    with pytest.raises(bridle.InputError):
        bridle.Pipeline([bridle.compile(DOUBLE)], **options)
