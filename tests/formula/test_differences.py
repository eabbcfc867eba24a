"""Where docs/formulas.md says that Bridle parts from NumExpr. Python and NumPy give the expected values."""

import numpy as np
import pytest
from beside import assert_same, evaluate, interpret, refusal


def wrapped(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def power(a, b, bits):
    if b < 0:
        return a ** (b % 2) if abs(a) == 1 else 0
    return pow(a, b, 2**bits)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize(
    ("op", "rule"),
    [
        ("//", lambda a, b, bits: a // b if b else 0),
        ("%", lambda a, b, bits: a % b if b else 0),
        ("**", power),
        ("<<", lambda a, b, bits: a << b if 0 <= b < bits else 0),
        (">>", lambda a, b, bits: a >> (b if 0 <= b < bits else bits)),
    ],
)
def test_integers_are_exact_and_wrap(op, rule, bits):
    most = 2 ** (bits - 1) - 1
    edges = [0, 1, -1, 2, -2, 3, -7, 31, 32, 39, 63, 64, most, most - 1, -most, -most - 1]
    a = np.array(edges, f"i{bits // 8}")
    expected = np.array([[wrapped(rule(x, y, bits), bits) for y in edges] for x in edges], a.dtype)
    assert_same(evaluate(f"a {op} b", a=a[:, None], b=a), expected)
    for column, b in enumerate(edges):
        if op != "**" or b >= 0:
            assert_same(interpret(f"a {op} ({b})", a=a), expected[:, column], str(b))


def test_a_division_by_a_constant_is_correctly_rounded():
    a = np.arange(1.0, 100)
    assert_same(interpret("a / 49.0", a=a), a / 49.0)
    assert_same(interpret("a / 0.0", a=a), np.full(99, np.inf))


def test_reductions_follow_numpy():
    assert_same(interpret("sum(a)", a=np.full(3, 2**30, "i4")), np.int64(3 * 2**30))
    assert_same(interpret("sum(a > 1)", a=np.arange(5)), np.int64(3))
    a = np.array([[1, np.nan], [2, 3]])
    assert_same(interpret("max(a)", a=a), np.float64("nan"))
    assert_same(interpret("min(a, axis=-1)", a=a), np.array([np.nan, 2]))


def test_a_u64_past_i64_is_refused():
    assert_same(interpret("n + 0", n=np.array([2**63 - 1], "u8")), np.array([2**63 - 1]))
    assert "`n`" in refusal("bad_input", "n + 0", n=np.array([1, 2**63], "u8"))


def test_zeros_nans_and_subnormals():
    zeros = np.array([0.0, -0.0])
    assert_same(interpret("maximum(a, -a)", a=zeros), np.zeros(2))
    assert_same(interpret("signbit(a)", a=np.array([-np.nan])), np.array([False]))
    assert_same(interpret("a * 1", a=np.array([1e-40], "f4")), np.zeros(1, "f4"))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("7 // a", np.array([0, 7, 3])),
        ("1 & a", np.array([0, 1, 0])),
        ("where(a, 1, 2)", np.array([2, 1, 1], "i4")),
        ("where(True, 1, a * 1.0)", np.ones(3)),
        ("conj(a * 1.0)", np.arange(3.0)),
        ("ones_like(a > 0)", np.full(3, True)),
        ("max + sum", np.float64(3)),
        ("a\n+ 1 \\\n+ 1", np.array([2, 3, 4])),
        ("~True", np.False_),
        ("floor(3)", np.float64(3)),
        ("(-8) ** (1 / 3)", np.float64("nan")),
        ("sum(3)", np.int64(3)),
    ],
)
def test_what_numexpr_refuses_or_types_otherwise(formula, expected):
    assert_same(interpret(formula, a=np.arange(3), max=1.0, sum=2.0), expected)
