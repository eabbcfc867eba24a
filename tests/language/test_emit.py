"""`emit` keeps what was added, in element order."""

import numpy as np
import pytest
from checks import assert_results
from oracle import random_values
from runner import DEVICES, DTYPES

THREADS = [*DEVICES, "interp --threads 3", "cpu --threads 7"]


@pytest.mark.parametrize("length", [0, 1, 257, 4096, 500_003])
def test_a_filter_keeps_the_order(bridle, length):
    a = random_values("f4", length)
    kernel = bridle.kernel(
        """every.add(a[i])
        if a[i] > 0 { some.add(a[i]) }
        if i % 70001 == 256 { few.add(i) }
        if i < 0 { none.add(i) }""",
        a="input(f32)",
        every="emit(f32)",
        some="emit(f32)",
        few="emit(i64)",
        none="emit(u8)",
    )
    wanted = {"every": a, "some": a[a > 0], "few": np.arange(256, length, 70001), "none": np.zeros(0, "u1")}
    assert_results(bridle.run(kernel, a=a, on=THREADS), wanted)


def test_each_type_is_emitted(bridle):
    given = {f"x{type}": random_values(dtype, 1001) for type, dtype in DTYPES.items()}
    declarations = {f"x{type}": f"input({type})" for type in DTYPES} | {
        f"e{type}": f"emit({type})" for type in DTYPES
    }
    body = "\n".join(f"if xbool[i] || i % 3 == 0 {{ e{type}.add(x{type}[i]) }}" for type in DTYPES)
    kept = given["xbool"] | (np.arange(1001) % 3 == 0)
    wanted = {f"e{type}": given[f"x{type}"][kept] for type in DTYPES}
    assert_results(bridle.run(bridle.kernel(body, **declarations), **given), wanted)


def test_an_elements_values_keep_their_program_order(bridle):
    counts = np.random.default_rng(1).integers(0, 5, 2003)
    counts[[0, 700, -1]] = 40, 3000, 9
    kernel = bridle.kernel(
        """if i % 2 == 0 { e.add([i, -1]) }
        for k in 0..n[i] limit 3000 {
          if k % 3 == 1 { continue }
          for j in 0..2 { if j <= k { note(i, k + j) } }
        }
        if i % 5 == 0 { return }
        e.add([i, -2])""",
        top="fn note(a, b) { e.add([a, b]) }",
        n="input(i32)",
        e="emit([i32; 2])",
    )
    wanted = []
    for i, count in enumerate(counts):
        looped = [k + j for k in range(count) if k % 3 != 1 for j in range(2) if j <= k]
        wanted += [[i, value] for value in [-1] * (i % 2 == 0) + looped + [-2] * (i % 5 != 0)]
    assert_results(bridle.run(kernel, n=counts, on=THREADS), {"e": np.array(wanted, "i4")})


def test_records_are_emitted_whole(bridle):
    kernel = bridle.kernel(
        """let inner = Q { id: i64(i) << 33, half: i }
        for k in 0..i % 3 { e.add(P { small: i, at: vec3(i, k, 0.5), inner: inner }) }""",
        top="struct Q { id: i64, half: f16 }\nstruct P { small: u8, at: vec3, inner: Q }",
        e="emit(P)",
    )
    dtype = [("small", "u1"), ("at", "f4", 3), ("inner", [("id", "i8"), ("half", "f2")])]
    wanted = np.array(
        [(min(i, 255), (i, k, 0.5), (i << 33, i)) for i in range(5000) for k in range(i % 3)], dtype
    )
    assert_results(bridle.run(kernel, "--shape", "5000"), {"e": wanted})


def test_a_large_array_is_emitted_as_it_then_was(bridle):
    body = "let t = [0; 100]\nfor k in 0..i % 3 { t[(i + k) % 100] = k + 1; e.add(t) }"
    wanted = []
    for i in range(700):
        t = np.zeros(100, "i2")
        for k in range(i % 3):
            t[(i + k) % 100] = k + 1
            wanted.append(t.copy())
    assert_results(
        bridle.run(bridle.kernel(body, e="emit([i16; 100])"), "--shape", "700"), {"e": np.array(wanted)}
    )


def test_the_limit_is_on_the_bytes_of_all_emits(bridle):
    kernel = bridle.kernel("a.add(vec3(i))\nif i % 2 == 0 { b.add(i) }", a="emit(vec3)", b="emit(u16)")
    size = 10_000 * 12 + 5_000 * 2
    assert len(bridle.run(kernel, "--shape", "10000", "--emit-limit", str(size))["b"]) == 5_000
    assert (
        bridle.verdict("over_output", kernel, "--shape", "10000", "--emit-limit", str(size - 1))["limit"]
        == size - 1
    )
