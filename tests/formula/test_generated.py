"""Bridle beside NumExpr. BRIDLE_FORMULAS sets how many formulas are generated."""

import itertools
import os

import numpy as np
import pytest
from beside import DEVICES, FormulaError, agree, assert_same, driver, evaluate, interpret, peer
from generate import (
    ARITHMETIC,
    BINARY,
    BITWISE,
    COMPARISONS,
    TESTS,
    UNARY,
    Generator,
    random_array,
    random_values,
)

COUNT = int(os.environ.get("BRIDLE_FORMULAS", 2000))
COMPUTED_TYPES = ["?", "i4", "i8", "f4", "f8"]
ROUNDED = (
    "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh log log1p log2 log10 exp expm1"
)


def peer_or_none(formula, values):
    try:
        return peer(formula, **values)
    except (NotImplementedError, ValueError):
        return None


def test_generated_formulas_give_numexprs_types_shapes_and_bits():
    compared = 0
    for seed in range(COUNT):
        random = np.random.default_rng(seed)
        formula, values = Generator(random).formula(random.integers(1, 6)), random_values(random)
        expected = peer_or_none(formula, values)
        try:
            got = evaluate(formula, DEVICES if seed % 40 == 0 else ["interp"], **values)
        except FormulaError as error:
            got = error
        if isinstance(got, FormulaError):
            assert (got.status, expected) == ("compile_error", None), (seed, formula, got)
        elif expected is not None:
            compared += 1
            np.testing.assert_array_equal(got, expected, f"{seed}: {formula}", strict=True)
    assert compared > 0.6 * COUNT


@pytest.mark.parametrize("op", ARITHMETIC + BITWISE + COMPARISONS)
def test_an_operator_takes_the_types_that_numexprs_does(op):
    random = np.random.default_rng(1)
    for left, right in itertools.product(COMPUTED_TYPES, repeat=2):
        values = {"a": random_array(random, left, (40, 1)), "b": random_array(random, right, 40)}
        if peer_or_none(f"a {op} b", values) is None:
            with pytest.raises(FormulaError, match="this operator"):
                driver.evaluate(f"a {op} b", values)
        else:
            agree(f"a {op} b", ["interp"], **values)


@pytest.mark.parametrize("dtype", COMPUTED_TYPES)
def test_exact_functions(dtype):
    a = random_array(np.random.default_rng(2), dtype, 100)
    a = np.append(a, np.array([0.0, -0.0, 0.5, -0.5, 1.5, 2.5], dtype))
    for function in UNARY + TESTS + ["signbit"]:
        if (function, dtype) != ("ones_like", "?"):
            agree(f"{function}(a)", ["interp"], a=a)
    for function in BINARY + ["copysign"]:
        b = a[a != 0] if function in ("maximum", "minimum") else a
        agree(f"{function}(a, b)", ["interp"], a=a[:, None], b=b)
    agree("a.real + a.imag", ["interp"], a=a)


@pytest.mark.parametrize("dtype", COMPUTED_TYPES)
def test_rounded_functions_are_within_a_few_ulps(dtype):
    random = np.random.default_rng(3)
    a, b = (random_array(random, dtype, 500) for _ in range(2))
    a = np.append(a[:400], random.uniform(-1, 1, 100).astype(dtype))
    powers = ["a ** 2.3", "2.5 ** a", "a ** 51.0"] + (["a ** b", "2 ** a"] if dtype[0] == "f" else [])
    for formula in [f"{each}(a)" for each in ROUNDED.split()] + ["arctan2(a, b)", "hypot(a, b)"] + powers:
        got, expected = interpret(formula, a=a, b=b), peer(formula, a=a, b=b)
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(got, expected, 6 * limits.eps, limits.tiny, err_msg=formula, strict=True)


CONSTANT_FORMULAS = """
-2**2 2**3**2 2**-1 -2**-2 7//2 -7//2 7%-2 -7.5%2 1//0.1 1%0.1 7/2 1<<40 -9>>1 ~5 1|2^3&4 1+2<<3 True+True
True&False -True 3>2 2==2.0 2**31 -2**31 2**100//2**98 10**30*1.0 0x_fF+0o17+0b11 1_000.5e-10 .5+5. 00 1e999
-1e-999 1.0**2 10**-5 2**0.5 1.5**-3 0.0**2 sqrt(4) abs(-3)*2**30>0 -9223372036854775808 5e-324 -0.0 3#comment
"""


@pytest.mark.parametrize("formula", CONSTANT_FORMULAS.split())
def test_constants_follow_python(formula):
    assert_same(interpret(formula), peer(formula), formula)


def test_generated_reductions():
    compared = 0
    for seed in range(COUNT // 5):
        random = np.random.default_rng(seed)
        inner, values = Generator(random).formula(random.integers(0, 3)), random_values(random)
        terms = peer_or_none(inner, values)
        if terms is None:
            continue
        compared += 1
        kind = random.choice(["sum", "prod", "min", "max"])
        axis = random.choice([None, *range(terms.ndim)])
        formula = f"{kind}({inner}, axis={axis})"
        got = evaluate(formula, DEVICES if seed % 20 == 0 else ["interp"], **values)
        if terms.dtype.kind != "f":
            terms = terms.astype("i8" if kind in ("sum", "prod") else np.promote_types(terms.dtype, "i4"))
        with np.errstate(all="ignore"):
            expected = [getattr(np, kind)(terms, axis)]
            sizes = np.sum(np.abs(terms.astype("f8")), axis)
        if terms.dtype.kind == "f" and not np.isnan(terms).any():
            expected.append(peer(formula, **values))
        for each in expected:
            assert (got.dtype, got.shape) == (each.dtype, each.shape), (seed, formula)
            if terms.dtype.kind != "f" or kind in ("min", "max"):
                np.testing.assert_array_equal(got, each, f"{seed}: {formula}")
            elif kind == "sum":
                error = 64 * np.finfo(got.dtype).eps * np.nan_to_num(sizes, posinf=0)
                assert np.isclose(got, each, 0, error, equal_nan=True).all(), (seed, formula)
            elif terms.size // got.size <= 5:  # A longer product may overflow in one order and not another.
                np.testing.assert_allclose(got, each, 8 * np.finfo(got.dtype).eps, 1e-37, err_msg=formula)
    assert compared > COUNT // 10
