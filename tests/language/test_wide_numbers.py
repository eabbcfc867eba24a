"""64-bit arithmetic, conversions, and the types that literals take."""

import math
from fractions import Fraction

import numpy as np
import oracle
import pytest
from checks import assert_mistake, assert_results, check, evaluate
from oracle import cast, hard_values, pairs, wrapped
from runner import DTYPES

NUMBERS = ["i32", "u32", "i64", "u64", "f32", "f64"]


def quotient(a, b):
    return int(Fraction(a, b)) if b else 0


def rotated(a, count):
    return (a % 2**64 * (2**64 + 1)) >> (-count % 64)


INTEGER_RULES = {
    "a + b": lambda a, b: a + b,
    "a - b": lambda a, b: a - b,
    "a * b": lambda a, b: a * b,
    "a / b": quotient,
    "a % b": lambda a, b: a - b * quotient(a, b),
    "a / 7": lambda a, b: quotient(a, 7),
    "a % 4294967296": lambda a, b: a - 2**32 * quotient(a, 2**32),
    "mod(a, b)": lambda a, b: a % b if b else a,
    "a & b | ~a ^ b": lambda a, b: a & b | ~a ^ b,
    "a << b": lambda a, b: a << b % 64,
    "a >> b": lambda a, b: a >> b % 64,
    "a >> i32(b)": lambda a, b: a >> b % 64,
    "a << 97": lambda a, b: a << 33,
    "rotl(a, b)": rotated,
    "rotr(a, b)": lambda a, b: rotated(a, -b),
    "mul_hi(a, b)": lambda a, b: a * b >> 64,
    "min(a, b)": min,
    "max(a, b)": max,
    "clamp(a, 5, 0x100000000)": lambda a, b: min(max(a, 5), 2**32),
    "popcount(a)": lambda a, b: (a % 2**64).bit_count(),
    "leading_zeros(a)": lambda a, b: 64 - (a % 2**64).bit_length(),
    "trailing_zeros(a)": lambda a, b: (a & -a).bit_length() - 1 if a else 64,
}
SIGNED_RULES = {
    "-a": lambda a, b: -a,
    "abs(a)": lambda a, b: abs(a),
    "sign(a)": lambda a, b: (a > 0) - (a < 0),
    "a / -1": lambda a, b: -a,
}


def comparisons(a, b):
    return {
        "a < b": a < b,
        "a <= b": a <= b,
        "a > b": a > b,
        "a >= b": a >= b,
        "a == b": a == b,
        "a != b": a != b,
    }


@pytest.mark.parametrize("type", ["i64", "u64"])
def test_integer_arithmetic(bridle, type):
    a, b = pairs(hard_values(DTYPES[type]))
    rules = INTEGER_RULES | (SIGNED_RULES if type == "i64" else {})
    table = {text: wrapped(map(rule, a.tolist(), b.tolist()), a.dtype) for text, rule in rules.items()}
    table["i32(a) << b"] = a.astype("i4") << (b % 32).astype("i4")
    check(bridle, table | comparisons(a, b), a=a, b=b)


def test_f64_arithmetic_is_ieee(bridle):
    a, b = pairs(hard_values("f8"))
    canonical = np.where(np.isnan(a), np.uint64(0x7FF8 << 48), a.view("u8"))
    table = {
        "a + b": a + b,
        "a - b": a - b,
        "a * b": a * b,
        "a / b": a / b,
        "a % b": np.fmod(a, b),
        "mod(a, b)": np.mod(a, b),
        "a * b + a": a * b + a,
        "(a + b) - a": (a + b) - a,
        "a / 3": a / 3,
        "a * 0.0": a * 0,
        "a + 0.0": a + 0,
        "-a": -a,
        "abs(a)": abs(a),
        "sqrt(a)": np.sqrt(a),
        "floor(a)": np.floor(a),
        "ceil(a)": np.ceil(a),
        "trunc(a)": np.trunc(a),
        "round(a)": np.rint(a),
        "fract(a)": np.minimum(a - np.floor(a), 1 - 2.0**-53),
        "min(a, b)": oracle.minimum(a, b),
        "max(a, b)": oracle.maximum(a, b),
        "copysign(b, -a)": np.copysign(b, np.where(np.isnan(a), 1, -a)),
        "is_nan(a)": np.isnan(a),
        "is_finite(a)": np.isfinite(a),
        "to_bits(a)": canonical,
        "from_bits(to_bits(a))": a,
    }
    check(bridle, table | comparisons(a, b), a=a, b=b)


def test_f64_fma_rounds_once(bridle):
    a, b = oracle.random_values("f8", (2, 500))
    exact = [Fraction(x) * Fraction(y) - Fraction(x * y) for x, y in zip(a, b, strict=True)]
    check(bridle, {"fma(a, b, -(a * b))": np.array(exact, "f8"), "a * b - a * b": 0.0}, a=a, b=b)


def test_a_stored_nan_is_the_canonical_one(bridle):
    words = np.array([0x7FF0000000000001, 0xFFF8000000000000, 2**64 - 1], "u8")
    types = {"a": "f64", "-a": "f64", "from_bits(u)": "f64", "f32(a)": "f32"}
    for text, got in evaluate(bridle, types, a=words.view("f8"), u=words).items():
        assert set(got.view(f"u{got.itemsize}").tolist()) <= {0x7FF8 << 48, 0x7FC00000}, text


def test_f64_maths_is_f64_throughout(bridle):
    x = np.random.default_rng(1).uniform(0.01, 20, 300)
    wide = x.astype(np.longdouble)
    wanted = {
        "sin(x)": np.sin(wide),
        "log(x)": np.log(wide),
        "pow(x, 0.1)": wide**0.1,
        "atan2(1, x)": np.arctan2(1, wide),
    }
    for text, got in evaluate(bridle, dict.fromkeys(wanted, "f64"), x=x).items():
        np.testing.assert_array_max_ulp(got, wanted[text].astype("f8"), 4)


def test_every_cast(bridle):
    given = {f"x{type}": np.resize(hard_values(DTYPES[type]), 64) for type in ["bool", *NUMBERS]}
    given["xf64"][-4:] = [2.0**-127, 2.0**-126 * (1 - 2.0**-26), 1 + 2.0**-24, 2.0**128 * (1 - 2.0**-25)]
    table = {f"{to}({name})": cast(values, DTYPES[to]) for name, values in given.items() for to in NUMBERS}
    check(bridle, table, **given)


def test_implicit_conversions_widen(bridle):
    i, u, w, v, f, d = (oracle.random_values(DTYPES[type], 100, seed) for seed, type in enumerate(NUMBERS))
    table = {
        "n + w": i + w,
        "u * v": u * v,
        "w - u": w - u,
        "n * f": i.astype("f4") * f,
        "u * f": u.astype("f4") * f,
        "f * d": f * d,
        "w + d": w + d,
        "d / v": d / v,
        "u < w": u < w,
        "max(n, w)": np.maximum(i, w),
        "n * n": (i * i).astype("i8"),
        "f * f": (f * f).astype("f8"),
        "{ let x: i64 = n; x * n }": i.astype("i8") * i,
        "twice(u)": u.astype("f8") * 2,
        "sqrt(abs(w))": np.sqrt(abs(w).astype("f8")),
        "select(n > 0, f, d)": np.where(i > 0, f, d),
        "if n > 0 { n } else { w }": np.where(i > 0, i, w),
    }
    check(bridle, table, "fn twice(x: f64) -> f64 { x * 2 }", n=i, u=u, w=w, v=v, f=f, d=d)


def test_literals_take_the_type_that_they_meet(bridle):
    d, f, w, n, v = (oracle.random_values(dtype, 50) for dtype in ["f8", "f4", "i8", "i4", "u8"])
    tenth = np.float32(0.1)
    table = {
        "d * 0.1": d * 0.1,
        "d * PI": d * math.pi,
        "d * (TAU / 3 + E)": d * (math.tau / 3 + math.e),
        "d * sqrt(2.0)": d * math.sqrt(2),
        "d * 1e300": d * 1e300,
        "d * TENTH": d * 0.1,
        "f * TENTH": f * tenth,
        "d * NARROW": d * tenth,
        "{ let c = 0.1; d * c + f * c }": d * 0.1 + f * tenth,
        "{ let c = 0.1; if n == 0 { c = 0.2 }; d * c }": d * tenth,
        "d * same(0.1)": d * tenth,
        "d * wide(0.1)": d * 0.1,
        "d * TABLE[i % 2]": d * np.resize([0.1, 0.3], 50),
        "max(d, 0.1)": np.maximum(d, 0.1),
        "select(n > 0, d, 0.1)": np.where(n > 0, d, 0.1),
        "0.1": np.float64(0.1),
        "f64(0.1)": np.float64(0.1),
        "f64(f32(0.1))": np.float64(tenth),
        "n * 0.1": n.astype("f4") * tenth,
        "w * 0.1": w * 0.1,
        "v * 0.1": v * 0.1,
        "w + 9007199254740993": w + (2**53 + 1),
        "w ^ (1 << 40)": w ^ 2**40,
        "w + BIG": w + 10**15,
        "d + BIG": d + 1e15,
        "v * 0x9E3779B185EBCA87": v * np.uint64(0x9E3779B185EBCA87),
        "u64(0x9E3779B185EBCA87)": np.uint64(0x9E3779B185EBCA87),
        "-9223372036854775808": np.int64(-(2**63)),
        "18446744073709551615": np.uint64(2**64 - 1),
    }
    top = """
        const TENTH = 0.1
        const NARROW: f32 = 0.1
        const BIG = 1000000 * 1000000 * 1000
        const TABLE = [0.1, 0.3]
        fn same(x) { x }
        fn wide(x: f64) { x }"""
    check(bridle, table, top, d=d, f=f, w=w, n=n, v=v)


def test_constants_fold_by_the_same_rules(bridle):
    table = {
        "LEAST / -1": np.int64(-(2**63)),
        "LEAST - 1": np.int64(2**63 - 1),
        "LEAST % i64(0)": np.int64(-(2**63)),
        "LEAST >> 127": np.int64(-1),
        "u64(LEAST) >> 63": np.uint64(1),
        "i64(f64(1e30))": np.int64(2**63 - 1),
        "u64(f64(-5.0))": np.uint64(0),
        "i64(f64(NAN))": np.int64(0),
        "f64(2.2250738585072014e-308) / 4": np.float64(2.0**-1024),
        "f32(f64(1e-40))": np.float32(0),
        "f32(i64(1152921573326323713))": np.float32(2**60 + 2**37),
    }
    check(bridle, table, "const LEAST: i64 = -9223372036854775808", a=np.zeros(3))


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("let x = w + f", ["i64", "f32"]),
        ("let x = n + v", ["i32", "u64"]),
        ("let x = w < v", ["i64", "u64"]),
        ("let x: i32 = w", ["i32("]),
        ("let x: f32 = d", ["f32("]),
        ("let x: i64 = d", ["i64("]),
        ("n += w", ["i32("]),
        ("let x = n + 3000000000", ["3000000000", "i32"]),
        ("let x = w + 9223372036854775808", ["9223372036854775808", "i64"]),
        ("let x = v + -1", ["-1", "u64"]),
        ("let x = v + 18446744073709551616", []),
        ("let x = f * 1e300", ["f32"]),
        ("let x = d * (7 / 2)", ["7.0"]),
        ("let x = d << 1", ["f64"]),
        ("let x = from_bits(w)", ["i64"]),
    ],
)
def test_a_conversion_that_could_lose_is_a_mistake(bridle, body, parts):
    values = "let n = i; let w = i64(i); let v = u64(i); let f = f32(i); let d = f64(i)\n"
    assert_mistake(bridle, values + body, parts)


def test_a_float_literal_adapts_inside_a_helper(bridle):
    a = np.linspace(1, 2, 9)
    kernel = bridle.kernel(
        "o[i] = scaled(a[i], 0.1)\np[i] = scaled(f32(a[i]), 0.1)",
        top="fn scaled(x, k) { x * k }\n",
        a="input(f64)",
        o="output(f64)",
        p="output(f32)",
    )
    assert_results(bridle.run(kernel, a=a), {"o": a * 0.1, "p": a.astype("f4") * np.float32(0.1)})


def test_literals_keep_their_true_values(bridle):
    table = {
        "f64(x) / (1 << 53)": np.float64(3 / 2**53),
        "f32(x) * clamp(2000000000 * 2, 0, 10)": np.float32(30),
        "(1 << 31) - 1": np.int32(2**31 - 1),
        "i64(x) + 100000 * 100000": np.int64(10**10 + 3),
        "2147483647 + 1": np.int32(-(2**31)),
        "u32(31 * 0x9E3779B1)": np.uint32(31 * 0x9E3779B1 % 2**32),
        "u32(4) - 8": np.uint32(2**32 - 4),
        "random(1 << 32, i) == random(4294967296, i)": np.bool_(True),
    }
    check(bridle, table, x=np.array([3], np.int32))


def test_a_large_narrow_param_can_be_indexed(bridle):
    table = {"p[x] + len(p)": np.int32(20007), "p[3]": np.int32(7)}
    check(bridle, table, top="let p = param([u8; 20000], 7)", x=np.array([0, 19999], np.int32))
