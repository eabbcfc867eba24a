"""A CPU run holds its inputs, its outputs and at most 100 MiB more."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest

MIB = 2**20
SHAPE = (6000, 8000)  # 183 MiB of f32, so that one spare copy is too many.
VALUES = SHAPE[0] * SHAPE[1]


@pytest.fixture(autouse=True)
def _remove_big_files(bridle):
    yield
    for path in Path().glob("*"):
        os.remove(path)


@pytest.mark.parametrize("device", ["interp", "cpu"])
def test_neither_input_nor_output_is_copied(bridle, device):
    np.save("a.npy", np.full(SHAPE, 7, np.float32))
    peak = bridle.peak_bytes("run", bridle.copier("f32"), "a=a.npy", "-o", "o=o.npy", "--device", device)
    assert 4 * VALUES < peak <= 8 * VALUES + 100 * MIB
    assert (np.load("o.npy", mmap_mode="r") == 7).all()


@pytest.mark.parametrize(("dtype", "order"), [(">f4", "C"), ("<f4", "F"), ("<f8", "C")])
def test_an_input_is_not_held_beside_its_conversion(bridle, dtype, order):
    np.save("a.npy", np.full(SHAPE, 7, dtype, order))
    call = ["run", bridle.copier("f32"), "a=a.npy", "--shape", "1", "-o", "o=o.npy", "--device", "cpu"]
    assert bridle.peak_bytes(*call) <= 4 * VALUES + 100 * MIB
    assert np.load("o.npy").tolist() == [7]


def test_records_are_not_held_twice(bridle):
    np.save("a.npy", np.full(VALUES // 4, 7, [("id", "i4"), ("pos", "f4", 3)]))
    kernel = bridle.kernel("o[i] = a[i]", top="struct P { id: i32, pos: vec3 }", a="input(P)", o="output(P)")
    assert (
        bridle.peak_bytes("run", kernel, "a=a.npy", "-o", "o=o.npy", "--device", "cpu")
        <= 8 * VALUES + 100 * MIB
    )
    assert (np.load("o.npy", mmap_mode="r")["pos"] == 7).all()


def test_a_table_is_not_held_beside_its_values(bridle):
    Path("a.csv").write_text("a,note\n" + f"7,{'x' * 197}\n" * 800_000)
    call = ["run", bridle.copier("u8"), "a=a.csv", "-o", "o=o.npy", "--device", "interp"]
    assert bridle.peak_bytes(*call) <= 100 * MIB
    assert np.load("o.npy").sum() == 7 * 800_000


def test_check_reads_no_array(bridle):
    np.save("a.npy", np.full(SHAPE, 7, ">f4"))
    assert bridle.peak_bytes("check", bridle.copier("f32"), "a=a.npy") <= 100 * MIB


def test_an_output_that_cannot_be_held_is_refused(bridle):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))

    call = ["run", bridle.counter(), "--shape", "2e9", "-o", "o=o.npy"]
    assert bridle.fails(*call, status="over_memory", preexec_fn=limit_memory)
