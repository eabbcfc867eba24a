"""Broadcasting, `out` and reductions along an axis."""

import itertools

import numexpr
import numpy as np
import pytest
from beside import DEVICES, agree, assert_same, driver, evaluate, interpret, refusal
from driver import TYPES


def counting(*shape, dtype="f8"):
    return (np.arange(np.prod(shape)) * 7 % 101 - 50).astype(dtype).reshape(shape)


def test_every_way_of_broadcasting_three_axes():
    shapes = list(itertools.product([1, 2], [1, 3], [1, 5]))
    for a, b in itertools.product(shapes, repeat=2):
        agree("a * 1000 + b", ["interp"], a=counting(*a), b=counting(*b))


def test_any_rank():
    a, b = counting(*[2, 1] * 7), counting(*[1, 2] * 7)
    agree("a * 1000 + b", a=a, b=b)
    assert_same(evaluate("sum(a * b, axis=6)", a=a, b=b), (a * b).sum(6) + 0.0)
    assert interpret("a + 1", a=np.ones([1] * 64)).shape == (1,) * 64


def test_rows_that_do_not_fill_vectors():
    agree("a * 1000 + b - c", a=counting(67, 131), b=counting(67, 1), c=counting(131))


def test_an_axis_that_repeats_is_not_copied_out():
    a = np.broadcast_to(np.arange(3.0)[:, None, None], (3, 10**12, 1))
    assert_same(interpret("sum(a * b, axis=1)", a=a[:, :5], b=2), np.array([[0.0], [10], [20]]))
    assert interpret("a + b", a=a, b=np.zeros(0)).shape == (3, 10**12, 0)


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3), (2, 0, 4), (0, 0)])
def test_empty_arrays(shape):
    a = np.zeros(shape)
    assert_same(evaluate("a + b", a=a, b=np.ones(1)), a)
    for kind, axis in itertools.product(["sum", "prod", "max"], [None, *range(a.ndim)]):
        formula = f"{kind}(a, axis={axis})"
        if kind == "max" and (axis is None or shape[axis] == 0):
            assert "none to take the `max` of" in refusal("bad_input", formula, a=a)
        else:
            assert_same(evaluate(formula, a=a), getattr(np, kind)(a, axis), formula)


def test_the_row_sums_of_a_3_by_0_array_are_three_zeros():
    assert_same(evaluate("sum(a, axis=1)", a=np.zeros((3, 0))), np.zeros(3))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((2, 3000), 1), ((3000, 3), 0), ((1, 3000, 2), -2), ((1, 1, 2, 3000), 3), ((70, 90), 0)],
)
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_long_axes(shape, axis, dtype):
    a = counting(*shape, dtype=dtype)
    for kind in ["sum", "min"]:
        got = evaluate(f"{kind}(a, {axis})", DEVICES if dtype == "f4" else ["interp"], a=a)
        assert_same(got, getattr(np, kind)(a.astype("i4") if dtype == "i2" else a, axis))


def test_an_untrusted_formula_may_reduce_an_axis_too_long_for_one_element():
    a = np.broadcast_to(counting(5, 1, dtype="i4"), (5, 2**20))
    got = driver.evaluate("sum(a * 2, axis=1)", {"a": a}, trusted=False)
    assert_same(got, a[:, 0].astype("i8") * 2**21)


@pytest.mark.skipif("cpu" not in DEVICES, reason="the interpreter would take a minute")
def test_more_values_than_an_i32_counts():
    a, b = counting(65537, 1, dtype="i1"), counting(32768, dtype="i1")
    got = driver.evaluate("sum(a * b, axis=0)", {"a": a, "b": b}, device="cpu")
    assert_same(got, a.sum() * b.astype("i8"))


def test_a_long_f32_sum_keeps_growing():
    a = np.ones((8, 101), "f4")
    a[:, 0] = 2**24
    assert_same(evaluate("sum(a, axis=1)", a=a), np.full(8, 2**24 + 100, "f4"))


@pytest.mark.parametrize("source", ["?", "i4", "i8", "f4", "f8"])
def test_out_casts_as_numexprs_does(source):
    # The last is just past halfway between two f16s, by less than an f32 can tell.
    a = np.array([0, 1, -3.7, 200, 40000, -70000.2, 1e-7, 1 + 2.0**-11 + 2.0**-40]).astype(source)
    for dtype in TYPES:
        if np.can_cast(source, dtype, "same_kind"):
            with np.errstate(all="ignore"):
                expected = numexpr.evaluate("a", {"a": a}, out=np.zeros(a.size, dtype))
            assert_same(driver.evaluate("a", {"a": a}, out=np.ones(a.size, dtype)), expected, str(dtype))
        else:
            assert "cannot be written to an array of" in refusal(
                "bad_input", "a", np.zeros(a.size, dtype), a=a
            )


def test_out_may_be_wider_strided_or_an_operand():
    a = counting(4, 6)
    assert_same(driver.evaluate("a", {"a": a[0]}, out=np.zeros((4, 6))), np.tile(a[0], (4, 1)))
    out = np.zeros((6, 8))
    driver.evaluate("a", {"a": a}, out=out[::-1, ::2].T)
    assert_same(out[::-1, ::2].T, a)
    assert not out[:, 1::2].any()
    for device in DEVICES:
        x = a.copy()
        driver.evaluate("x * 2 + y - z + w", {"x": x, "y": x[::-1], "z": x[0], "w": x}, out=x, device=device)
        assert_same(x, a * 3 + a[::-1] - a[0])


def test_out_of_a_reduction():
    a = counting(4, 6)
    assert_same(driver.evaluate("sum(a, 1)", {"a": a}, out=np.ones(4)), a.sum(1))
    assert_same(driver.evaluate("max(a)", {"a": a}, out=np.ones(1)), a.max(keepdims=True)[0])
    x = a.copy()
    assert_same(driver.evaluate("sum(x, 0)", {"x": x}, out=x[0]), a.sum(0))
    assert "gives the shape 4, and the array for the result is 6" in refusal(
        "bad_input", "sum(a, 1)", np.ones(6), a=a
    )
    assert "gives f64, which cannot" in refusal("bad_input", "sum(a, 1)", np.ones(4, "f4"), a=a)
    assert "shape 4x6, and the array for the result is 6" in refusal("bad_input", "a", np.ones(6), a=a)
