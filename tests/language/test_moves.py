"""Values that native code moves by shuffles, or reads a second time, arrive in the right lanes."""

import numpy as np
import pytest
from checks import assert_results, check
from runner import DTYPES

RANDOM = np.random.default_rng(5)


@pytest.mark.parametrize("type", ["u8", "i16", "f32", "u64"])
def test_wide_cells(bridle, type):
    inputs = {
        f"a{width}": RANDOM.integers(0, 127, (203, width)).astype(DTYPES[type])
        for width in (8, 9, 11, 14, 16, 17)
    }
    table = {
        f"[{', '.join(f'{name}[{k}]' for k in reversed(range(values.shape[1])))}]": values[:, ::-1]
        for name, values in inputs.items()
    }
    check(bridle, table, **inputs)


def test_wide_cells_of_an_output_that_bypasses_the_cache(bridle):
    a = RANDOM.random((270_001, 4, 4), np.float32)
    kernel = bridle.kernel("o[i] = transpose(a[i])", a="input(mat4)", o="output(mat4)")
    assert_results(bridle.run(kernel, a=a, on=["cpu"]), {"o": a.transpose(0, 2, 1)})


@pytest.mark.parametrize("type", ["i32", "i64"])
def test_a_stencils_neighbours(bridle, type):
    a, b = RANDOM.integers(0, 99, (2, 5000)).astype(DTYPES[type])
    shifts = [-17, -15, -2, 0, 1, 3, 15, 16]
    terms = [f"{k + 1} * a[i {'-+'[shift >= 0]} {abs(shift)}]" for k, shift in enumerate(shifts)]
    kernel = bridle.kernel(
        f"o[i] = {' + '.join(terms)} - b[i + 1] * b[i + 2]",
        a=f"input({type}, edge: clamp)",
        b=f"input({type}, edge: zero)",
        o=f"output({type})",
    )
    wanted = sum((k + 1) * a.take(np.arange(5000) + shift, mode="clip") for k, shift in enumerate(shifts))
    padded = np.pad(b, (0, 2))
    assert_results(bridle.run(kernel, "--shape", "5000", a=a, b=b), {"o": wanted - padded[1:-1] * padded[2:]})


@pytest.mark.parametrize("slots", [7, 5000])
def test_keys_that_come_straight_from_an_input(bridle, slots):
    pairs = RANDOM.integers(0, min(slots, 256), (1003, 2)).astype("u1")
    far = RANDOM.integers(0, slots, 1003) + (np.arange(1003) % 2 << 32)
    kernel = bridle.kernel(
        "if i % 500 != 499 { second[pairs[i][1]].add([1, i]) }\nlow[i32(far[i])].add(1)",
        pairs="input([u8; 2])",
        far="input(i64)",
        second=f"scatter([i32; 2], sum, {slots})",
        low=f"scatter(i32, sum, {slots})",
    )
    kept = np.flatnonzero(np.arange(1003) % 500 != 499)
    second = np.zeros((slots, 2), "i8")
    np.add.at(second, pairs[kept, 1], np.stack([np.ones_like(kept), kept], 1))
    wanted = {"second": second, "low": np.bincount(far % 2**32, minlength=slots)}
    assert_results(bridle.run(kernel, pairs=pairs, far=far), wanted)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_extremes_with_zero(bridle, dtype):
    x = np.array([-1, -0.0, 0.0, 2, np.nan, -np.inf], dtype)
    high, low = np.array([[0, 0, 0, 2, np.nan, 0], [-1, -0.0, 0, 0, np.nan, -np.inf]], dtype)
    check(bridle, {"max(x, 0.0)": high, "max(0.0, x)": high, "min(x, 0.0)": low, "min(0.0, x)": low}, x=x)
