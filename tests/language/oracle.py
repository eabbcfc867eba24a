"""The language's number rules, in NumPy and exact Python arithmetic, and values that strain them."""

import math
from fractions import Fraction

import numpy as np

np.seterr(all="ignore")

INF, NAN = math.inf, math.nan


def wrapped(values, dtype):
    return np.array([int(value) % 2**64 for value in values], "u8").astype(dtype)


def flushed(values):
    """No f32 is subnormal."""
    if values.dtype != "f4":
        return values
    return np.where(abs(values) < 2.0**-126, np.copysign(np.float32(0), values), values)


def rounded(exact, dtype):
    """An integer or Fraction, rounded once."""
    if exact == 0:
        return np.dtype(dtype).type(0)
    info, size = np.finfo(dtype), abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(size / step) * step
    value = INF if size > Fraction(float(info.max)) else float(size)
    return np.dtype(dtype).type(-value if exact < 0 else value)


def cast(values, dtype):
    values, dtype = flushed(values), np.dtype(dtype)
    if dtype.kind == "f" and values.dtype.kind in "iu":
        return np.array([rounded(value, dtype) for value in values.tolist()])
    if dtype.kind != "f" and values.dtype.kind == "f":
        limits = np.iinfo(dtype)
        kept = [0 if math.isnan(x) else int(min(max(x, limits.min), limits.max)) for x in values.tolist()]
        return np.array(kept, dtype)
    return flushed(values.astype(dtype))


def minimum(a, b):
    """NumPy's, but with -0 below +0."""
    return np.where((a == b) & np.signbit(a), a, np.where(a == b, b, np.minimum(a, b)))


def maximum(a, b):
    return np.where((a == b) & np.signbit(b), a, np.where(a == b, b, np.maximum(a, b)))


def pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def random_values(dtype, shape, seed=1):
    """Integers from the whole range, and floats of many sizes."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    if dtype.kind == "f":
        decades = 2 if dtype == "f2" else 6
        return (random.standard_normal(shape) * 10.0 ** random.integers(-decades, decades, shape)).astype(
            dtype
        )
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def hard_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 0.1, 0.5, 1, 1.5, 2.5, 7, info.max, INF]
        sizes += [2.0**31 - 0.5, 2.0**31, 2.0**32, 2.0**52 - 0.5, 2.0**63 - 1024, 2.0**63, 2.0**64]
        listed = np.array([*sizes, *(-float(size) for size in sizes), NAN], dtype)
    else:
        sizes = [1, 2, 7, 31, 32, 63, 64, 65, 2**24 + 1, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**53 + 1]
        # Through an f64, the first of these would round to the wrong f32.
        sizes += [2**60 + 2**36 + 1, 2**63 - 1, 2**63, 2**63 + 2**10 + 1]
        listed = np.unique(wrapped([0, *sizes, *(-size for size in sizes)], dtype))
    return np.concatenate([listed, random_values(dtype, 8)])


COMBINE = {"sum": np.add, "prod": np.multiply, "min": minimum, "max": maximum}


def collected_dtype(dtype, op):
    if op in ("min", "max"):
        return dtype
    return np.dtype({"b": "i8", "i": "i8", "u": "u8", "f": "f8" if dtype == "f8" else "f4"}[dtype.kind])


def identity(dtype, op):
    if op in ("sum", "prod"):
        return collected_dtype(dtype, op).type(op == "prod")
    if dtype.kind in "iu":
        return dtype.type(np.iinfo(dtype).max if op == "min" else np.iinfo(dtype).min)
    return dtype.type(op == "min" if dtype.kind == "b" else INF if op == "min" else -INF)


def tree_levels(leaves, op):
    """The leaves, then the totals of their pairs, and so on up to one total."""
    empty = np.full((1, *leaves.shape[1:]), identity(leaves.dtype, op))
    levels = [flushed(leaves.astype(empty.dtype)) if len(leaves) else empty]
    while len(levels[-1]) > 1:
        below = np.concatenate([levels[-1], empty])
        levels.append(flushed(COMBINE[op](below[0:-1:2], below[1::2])))
    return levels


def with_plus_zero(values, op):
    return values + values.dtype.type(0) if op == "sum" else values


def reduced(leaves, op):
    if not op.startswith("arg"):
        return with_plus_zero(tree_levels(leaves, op)[-1][0], op)
    if not len(leaves):
        return np.full(leaves.shape[1:], -1)
    best = reduced(leaves, op[3:])
    return np.argmax(
        (leaves != leaves) | ((leaves == best) & (np.signbit(leaves) == np.signbit(best))), axis=0
    )


def scanned(leaves, op):
    """Each value is `reduced` of the leaves so far."""
    levels = tree_levels(leaves, op)
    running, index = levels[0][: len(leaves)].copy(), np.arange(len(leaves))
    for level, totals in enumerate(levels):
        second = (index >> level) % 2 == 1
        running[second] = flushed(COMBINE[op](totals[(index[second] >> level) - 1], running[second]))
    return with_plus_zero(running, op)


def exact_sum(values):
    dtype = collected_dtype(values.dtype, "sum")
    if values.ndim > 1:
        return np.array([exact_sum(lane) for lane in values.swapaxes(0, 1)])
    if not np.isfinite(values).all():
        return dtype.type(values[~np.isfinite(values)].sum())
    return flushed(rounded(sum(map(Fraction, flushed(values).tolist())), dtype))


def scattered(keys, values, op, slots):
    exact = op == "sum" and values.dtype.kind == "f"
    return np.array(
        [exact_sum(values[keys == k]) if exact else reduced(values[keys == k], op) for k in range(slots)]
    )
