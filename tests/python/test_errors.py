"""Every failure is a bridle.Error, with its status and facts."""

import pickle

import bridle
import numpy as np
import pytest
from samples import ENDLESS, SCALE, SPIN, copier, fails, same


def test_a_compile_error_shows_the_caret():
    with pytest.raises(bridle.CompileError) as caught:
        bridle.compile("let o = output(f32)\nfn element(i) { o[i] = sine(1.0) }", name="wave")
    error = caught.value
    assert (error.status, error.source, error.line, error.column) == ("compile_error", "wave", 2, 24)
    assert error.element is None
    assert str(error).splitlines()[:3] == [
        f"wave:2:24: compile_error: {error.message}",
        "  2 | fn element(i) { o[i] = sine(1.0) }",
        "    |                        ^^^^",
    ]


@pytest.mark.parametrize("source", ["fn \ud800", b"fn \xff", "\0", ""])
def test_broken_text_is_a_compile_error(source):
    with fails("compile_error"):
        bridle.compile(source)
    with fails("compile_error"):
        bridle.evaluate(source)


def test_a_fault_has_its_facts_and_pickles():
    with pytest.raises(bridle.RunError) as caught:
        bridle.compile(SCALE.replace("a[i]", "a[i + 2]"))(a=np.zeros(5, "f4"))
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert (error.status, error.element, error.buffer, error.index) == ("out_of_bounds", 3, "a", 5)
        assert error.facts["line"] == 5
        assert "^" in str(error)


def test_a_budget_is_exact():
    kernel, values = bridle.compile(SCALE), {"a": [1, 2, 3]}
    work = kernel.run(values).work
    assert kernel.run(values, budget=work).work == work
    with fails("over_budget") as caught:
        kernel.run(values, budget=work - 1)
    assert caught.value.limit == work - 1


def test_a_refusal_is_raised_by_run_and_given_by_check():
    kernel = bridle.compile(SPIN)
    with pytest.raises(bridle.AdmissionError) as caught:
        kernel.run(ENDLESS, origin="ai")
    assert (caught.value.status, caught.value.limit) == ("over_ceiling", 2**40)
    assert kernel.check(ENDLESS, origin="ai").refusal.facts == caught.value.facts


def test_all_or_nothing_keeps_the_outputs():
    out = np.ones(3, "f4")
    with fails("out_of_bounds"):
        bridle.compile(SCALE.replace("a[i]", "a[i + 1]")).run({"a": [5, 5, 5], "o": out}, all_or_nothing=True)
    same(out, [1, 1, 1], "f4")


def test_an_emit_has_its_limit():
    with fails("over_output"):
        bridle.compile("let e = emit(i32)\nfn element(i) { e.add(i) }").run(shape=10, emit_limit=39)


@pytest.mark.parametrize(
    ("values", "match"),
    [
        ({}, "`a`"),
        ({"a": [1], "gian": 1}, "did you mean `gain`"),
        ({"a": [1], "gain": [1, 2]}, "a single value"),
        ({"a": [1], "gain": None}, "None"),
        ({"a": [1], "gain": "2"}, "real numbers"),
        ({"a": [1j]}, "complex128"),
        ({"a": np.zeros(1, np.longdouble)}, "64 bits"),
        ({"a": np.zeros(1, "M8[s]")}, "datetime64"),
        ({"a": [[1], [1, 2]]}, "cannot be read as an array"),
        ({"a": [10**400]}, "cannot be read as an array"),
        ({"a": None}, "None"),
        ({"a": {1, 2}}, "real numbers"),
        ({"a": [1], "o": [0.0]}, "needs an array"),
        ({"a": [1], "o": np.zeros(1)}, "is f32"),
        ({"a": [1], "o": np.frombuffer(bytes(4), "f4")}, "read-only"),
        ({"a": [1, 2], "o": np.zeros(3, "f4")}, "shape"),
        ({"a.b": [1]}, "no field"),
        ({"\ud800": [1]}, "there is no input"),
    ],
)
def test_wrong_values(values, match):
    kernel = bridle.compile(SCALE)
    with fails("bad_input", match):
        kernel(**values)
    with pytest.raises(bridle.InputError, match=match):
        kernel.run(values)


@pytest.mark.parametrize("values", [[1.5], [2**31], [2**64], [float("nan")], np.array([0.5])])
def test_an_integer_must_be_kept_exactly(values):
    with fails("bad_input", "at index 0, which i32 cannot hold exactly"):
        copier("i32")(a=values)


@pytest.mark.parametrize(
    "options",
    [
        {"devise": "cpu"},
        {"device": "tpu"},
        {"device": 0},
        {"device": "gpu:99"},
        {"origin": "me"},
        {"priority": 3},
        {"when_busy": None},
        {"budget": -1},
        {"budget": 1.5},
        {"budget": float("nan")},
        {"budget": float("inf")},
        {"budget": 10**5000},
        {"budget": "1e9"},
        {"threads": 2**32},
        {"threads": True},
        {"shape": (1, -1)},
        {"shape": "1x2"},
        {"fill": {"b": 0}},
        {"progress": 1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_wrong_options(options):
    with fails("bad_input"):
        bridle.compile(SCALE).run({"a": [1]}, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bridle.compile(None),
        lambda: bridle.compile(SCALE, modules=["m"]),
        lambda: bridle.compile(SCALE).run([1]),
        lambda: bridle.compile(SCALE).run(np.zeros(3)),
        lambda: bridle.compile(SCALE).run({1: 2}),
        lambda: bridle.compile(SCALE).run({"a": [1]})["a"],
        lambda: bridle.compile(SCALE).emit("c"),
        lambda: bridle.compile(SCALE).submit({"a": [1]}).wait("1"),
        lambda: bridle.evaluate(["a"]),
        lambda: bridle.evaluate("a", [1]),
        lambda: bridle.Ledger(max_job=1),
        lambda: bridle.Runtime(ledger={}),
        lambda: bridle.Runtime(threads=10**9),
        lambda: bridle.Slot().offer(SCALE),
    ],
)
def test_other_wrong_calls(call):
    with fails("bad_input"):
        call()


def test_a_result_too_large_for_memory_is_refused():
    with fails("over_memory"):
        bridle.compile("let o = output(f64)\nfn element(i: i64) { o[i] = 1.0 }").run(shape=2**58)


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\u202e"])
@pytest.mark.parametrize(
    "fail",
    [
        lambda text: bridle.evaluate("abcdefghij + 1", {f"abcdefghij{text}": 1}),
        lambda text: bridle.compile(f"/* {text} */ wrong"),
        lambda text: bridle.compile(SCALE).run({}, origin=text),
    ],
)
def test_an_error_can_be_printed_to_a_terminal(fail, control):
    with pytest.raises(bridle.Error) as caught:
        fail(control)
    assert control not in str(caught.value)
