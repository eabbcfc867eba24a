"""Indices past 2^32, and memory that does not grow with the job."""

import os

import numpy as np
import pytest
from checks import assert_results, assert_says
from runner import DEVICES

MIB = 2**20


def test_a_domain_passes_32_bits(bridle):
    length = 2**32 + 77
    kernel = bridle.kernel("t.add(i)", "i: i64", t="reduce(i64, sum)")
    results = bridle.run(kernel, "--shape", str(length), on=["cpu"])
    assert results.report["elements"] == length
    assert int(results["t"]) == length * (length - 1) // 2 - 2**64


def test_a_fault_names_an_element_past_32_bits(bridle):
    kernel = bridle.kernel("if i > 1 << 32 { loop limit 1 { } }", "i: i64")
    assert (
        bridle.verdict("loop_limit", kernel, "--shape", str(2**32 + 77), on=["cpu"])["element"] == 2**32 + 1
    )


def test_an_array_passes_32_bits(bridle):
    # The file is sparse, so only the pages that are touched exist.
    a = np.lib.format.open_memmap("a.npy", "w+", "u1", (2**16 + 1, 2**16))
    a[-1, :50] = np.arange(50) + 1
    a.flush()
    body = "o[i] = [a[(1 << 32) + i], a[65536, i], len(a)]"
    kernel = bridle.kernel(body, "i: i64", a="input(u8)", o="output([i64; 3])")
    results = bridle.run(kernel, "a=a.npy", "--shape", "50", on=["interp", "cpu"])
    assert_results(results, {"o": np.array([[k + 1, k + 1, a.size] for k in range(50)])})

    narrow = bridle.kernel("o[i] = a[i]", a="input(u8)", o="output(u8)")
    assert_says(bridle.json("run", narrow, "a=a.npy", "--shape", "50", status="bad_input"), ["`a`", "i64"])
    os.remove("a.npy")


def test_a_64_bit_index_makes_sizes_64_bit(bridle):
    body = "o[i] = [i << 40, len(a) << 40, extent(0) * 3000000000, dim(a, 0) << 33]"
    kernel = bridle.kernel(body, "i: i64", a="input(u8)", o="output([i64; 4])")
    wanted = np.array([[i << 40, 99 << 40, 99 * 3 * 10**9, 99 << 33] for i in range(99)])
    assert_results(bridle.run(kernel, a=np.zeros(99, "u1")), {"o": wanted})


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("body", "declared"),
    [
        ("c.add([f64(i); 2])", "reduce([f64; 2], sum)"),
        ("if i % 1000003 == 0 { for k in 0..i % 7 limit 1000 { c.add(vec4(i)) } }", "emit(vec4)"),
    ],
    ids=["reduce", "emit"],
)
def test_memory_does_not_grow_with_the_domain(bridle, body, declared, device):
    call = ["run", bridle.kernel(body, c=declared), "--device", device, "--threads", "2", "--shape"]
    assert bridle.peak_bytes(*call, "2e7") < bridle.peak_bytes(*call, "1e5") + 64 * MIB
