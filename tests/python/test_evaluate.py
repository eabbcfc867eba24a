"""`evaluate` in NumExpr's place. tests/formula has the language itself."""

import collections
import pickle

import bridle
import numexpr
import numpy as np
import pytest
from samples import fails, same

SCALE = 2.5
RANDOM = np.random.default_rng(1)
VALUES = {
    "a": RANDOM.normal(size=(4, 5)),
    "x": RANDOM.standard_normal(5, np.float32),
    "k": RANDOM.integers(-50, 50, (4, 1), np.int16),
    "n": 3,
    "h": 0.5,
    "f": np.float32(1.5),
    "yes": True,
    "row": [1, 2, 3, 4, 5],
}


@pytest.mark.parametrize(
    "formula",
    [
        "a * x + k",
        "x * f",
        "x * h",
        "k // n",
        "k % row",
        "where(yes & (a > 0), a, h)",
        "n + 1",
        "2.5",
        "sum(k * row, axis=1)",
    ],
)
def test_beside_numexpr(formula):
    result = bridle.evaluate(formula, VALUES, origin="ai")
    assert type(result) is np.ndarray
    same(result, numexpr.evaluate(formula, VALUES))


def test_out_may_be_an_operand_or_strided():
    a = np.arange(4.0)
    assert bridle.evaluate("a * 2", {"a": a}, out=a) is a
    bridle.evaluate("b + 1", {"b": [7, 8]}, out=a[::-2])
    same(a, [0, 9, 4, 8], "f8")


def test_the_row_sums_of_no_columns():
    same(bridle.evaluate("sum(a, axis=1)", {"a": np.zeros((3, 0))}), [0, 0, 0], "f8")


def test_only_the_given_names_are_seen():
    secret = np.ones(1)
    values = collections.defaultdict(lambda: secret, height=1.0, other=object())
    for formula in "secret", "np", "VALUES":
        with fails("bad_input", "no value is given"):
            bridle.evaluate(formula, values)
    with fails("bad_input", "did you mean `height`"):
        bridle.evaluate("heigth", values)
    same(bridle.evaluate("height", local_dict=values), 1.0)


def test_global_dict_comes_after_local_dict():
    arguments = "a - b", {"a": 5}, {"a": 1, "b": 2}
    same(bridle.evaluate(*arguments), numexpr.evaluate(*arguments))
    out = np.zeros(1)
    assert bridle.evaluate(*arguments, out) is out
    same(bridle.evaluate("2 * r", global_dict={}, local_dict={"r": 1.5}, origin="ai"), 3.0)
    with fails("bad_input", "no value is given"):
        bridle.evaluate("out", global_dict={})
    with fails("bad_input", "must be a dict"):
        bridle.evaluate("1", global_dict=[])


@pytest.mark.parametrize("code", ["<u8", ">u8"])
def test_a_long_array_of_u64_must_fit_i64(code):
    values = np.arange(600_000).astype(code)
    values[-1] = 2**63 - 1
    same(bridle.evaluate("u", {"u": values[::-1]}), values[::-1], "i8")
    repeated = {"u": np.broadcast_to(values, (10**6, len(values)))}
    assert bridle.Formula("u").check(repeated).results == {"result": (10**6, 600_000)}
    values[-1] += 1
    with fails("bad_input", f"`u` has {2**63} at index 599999"):
        bridle.evaluate("u", {"u": values})


def test_only_the_hosts_formula_with_no_values_sees_the_callers_variables():
    secret = np.ones(1)
    same(bridle.evaluate("secret * SCALE"), secret * SCALE)
    for values, origin in ({}, "host"), (None, "ai"), (None, "store"), (None, "lan"), (None, "livecode"):
        with fails("bad_input", "no value is given") as caught:
            bridle.evaluate("secret", values, origin=origin)
        assert "SCALE" not in str(caught.value)


@pytest.mark.parametrize(
    "formula", ["__import__('os').getpid()", "a.__class__", "[a for a in ()]", "lambda: 1"]
)
def test_python_is_not_a_formula(formula):
    with pytest.raises(bridle.CompileError, match=r"\^"):
        bridle.evaluate(formula, {"a": 1}, origin="ai")


def test_a_formula_is_admitted_and_counted():
    values = {"a": np.zeros((100_000, 1)), "b": np.zeros(100_000)}
    with fails("over_memory"):
        bridle.evaluate("a + b", values, origin="ai")
    with fails("over_budget"):
        bridle.evaluate("sum(a + b)", values, origin="ai", budget=1e5)


def test_a_formula_is_used_as_a_kernel_is():
    formula = pickle.loads(pickle.dumps(bridle.Formula("b - a")))
    values = {"a": [1, 2], "b": 10}
    assert formula.names == ("b", "a")
    same(formula(**values), [9, 8], "i8")
    same(formula.submit(values, device="cpu").result()["result"], [9, 8], "i8")
    assert formula.check(values).worst_case == formula.run(values).work


def test_a_structured_array_is_a_table():
    same(bridle.evaluate("u * v", np.array([(2, 1.5)], [("u", "i4"), ("v", "f8")])), [3], "f8")


def test_an_option_is_not_taken_for_a_spare_value():
    with fails("bad_input", "`origin` is an option"):
        bridle.Formula("a + 1")(a=1, origin="ai")
    assert bridle.Formula("budget + 1")(budget=2, spare=0) == 3
