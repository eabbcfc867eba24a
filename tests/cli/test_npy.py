"""NumPy writes what the program reads, and reads what it writes."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from runner import DTYPES, assert_same


def copied(bridle, type):
    bridle.json("run", bridle.copier(type), "a=a.npy", "-o", "o=o.npy")
    return np.load("o.npy")


def write_raw(header, data=b""):
    Path("a.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data)


@pytest.mark.parametrize("type", ["bool", "i16", "f32", "u64"])
@pytest.mark.parametrize("shape", [(), (0,), (1,), (7,), (0, 5), (3, 0), (3, 5), (2, 3, 4), (2, 1, 3, 1, 2)])
def test_an_array_comes_back_as_it_was(bridle, type, shape):
    array = np.random.default_rng(1).integers(0, 3, shape).astype(DTYPES[type])
    np.save("a.npy", array)
    assert_same(copied(bridle, type), array)


@pytest.mark.parametrize("type", DTYPES)
def test_each_type_is_written_as_itself(bridle, type):
    np.save("a.npy", [1, 0, 1])
    assert_same(copied(bridle, type), np.array([1, 0, 1], DTYPES[type]))


@pytest.mark.parametrize(("type", "axes"), [("vec3", (3,)), ("mat4", (4, 4)), ("[[f32; 2]; 5]", (5, 2))])
@pytest.mark.parametrize("order", "CF")
def test_vectors_and_arrays_are_the_last_axes(bridle, type, axes, order):
    array = np.random.default_rng(1).random((2, 7, *axes))
    np.save("a.npy", array.copy(order))
    assert_same(copied(bridle, type), array.astype(np.float32))
    np.save("a.npy", array[..., 1:])
    assert "`a`" in bridle.fails("run", "k.bridle", "a=a.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_is_read(bridle, version):
    array = np.linspace(-1, 1, 12, dtype=np.float32).reshape(3, 4)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    assert_same(copied(bridle, "f32"), array)


@pytest.mark.parametrize("code", ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_each_type_and_order_is_converted(bridle, code, byte_order, order):
    array = (np.arange(24).reshape(2, 3, 4) * 37 - 400).astype(byte_order + code, order=order)
    np.save("a.npy", array)
    assert_same(copied(bridle, "f32"), array.astype(np.float32))


@pytest.mark.parametrize("shape", [(5_000_011,), (2_500_003, 2), (2, 2_500_003), (131, 1, 197, 211)])
@pytest.mark.parametrize("order", "CF")
def test_a_long_array_is_converted(bridle, shape, order):
    array = np.arange(np.prod(shape)).reshape(shape).astype(">i8", order=order)
    np.save("a.npy", array)
    assert_same(copied(bridle, "i32"), array.astype(np.int32))


@pytest.mark.parametrize("length", [100, 5_000_000])
def test_the_first_value_that_does_not_fit_is_named(bridle, length):
    array = np.zeros(length)
    array[[length - 7, length - 2]] = 2.5, 1e10
    np.save("a.npy", array)
    message = bridle.fails("run", bridle.copier("i32"), "a=a.npy", "-o", "o=o.npy")
    assert all(part in message for part in ["a.npy", "2.5", str(length - 7)])


@pytest.mark.parametrize(
    "header",
    [
        '{"shape":(2,),"fortran_order":False,"descr":"<i4"}',
        "{ 'descr' : '=i4', 'fortran_order' : True, 'shape' : ( 2L , ) , }  \n",
    ],
)
def test_other_writers_headers_and_unaligned_values_are_read(bridle, header):
    for padding in range(4):
        write_raw(header + " " * padding, struct.pack("<2i", 5, -6))
        assert copied(bridle, "i32").tolist() == [5, -6]


def test_a_type_may_be_spelled_as_numpy_dtype_takes_it(bridle):
    for descr in [*"?bBhHiIqQefd", ">h", "<d", "bool", "int8", "uint16", "int64", "float32"]:
        values = np.array([1, 0, -3]).astype(descr)
        write_raw(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': (3,)}}", values.tobytes())
        assert_same(copied(bridle, "f64"), np.load("a.npy").astype("f8"), descr)


def test_a_written_file_can_be_mapped(bridle):
    bridle.json("run", bridle.counter(), "--shape", "3x5", "-o", "o=o.npy")
    array = np.load("o.npy", mmap_mode="r")
    assert array.offset % 64 == 0
    assert os.path.getsize("o.npy") == array.offset + 60
    assert array.ravel().tolist() == list(range(15))


def test_a_file_cut_anywhere_is_refused(bridle):
    np.save("a.npy", np.arange(4, dtype=np.int32))
    whole = Path("a.npy").read_bytes()
    for length in [*range(1, 13), 60, 127, 128, len(whole) - 1]:
        Path("a.npy").write_bytes(whole[:length])
        assert "`a.npy` is cut short" in bridle.fails("run", bridle.copier("i32"), "a=a.npy", "-o", "o=o.npy")


@pytest.mark.parametrize(
    "shape",
    [
        "(10000000000000,)",
        "(4294967296, 4294967296)",
        "(4611686018427387904,)",
        "(-1,)",
        "(1e3,)",
        f"({10**30},)",
    ],
)
def test_a_claimed_shape_is_not_believed(bridle, shape):
    write_raw(f"{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}", bytes(64))
    assert "`a.npy`" in bridle.fails("run", bridle.copier("f32"), "a=a.npy")


@pytest.mark.parametrize(
    "content",
    [b"", b"1,2,3\n", b"\x93NUMPY\2\0\xff\xff\xff\xff{", b"\x93NUMPY\4\0\2\0\0\0{}", b"\x93NUMPY\1\0\2\0{}"],
)
def test_what_is_no_npy_file_is_refused(bridle, content):
    Path("a.npy").write_bytes(content)
    assert "`a.npy`" in bridle.fails("run", bridle.copier("f32"), "a=a.npy")


@pytest.mark.parametrize("dtype", ["c8", "U3", "O", "M8[s]", [("x", "f4"), ("y", "f4")]])
def test_what_is_not_plain_numbers_is_refused(bridle, dtype):
    np.save("a.npy", np.zeros(3, dtype))
    assert "`a.npy` holds" in bridle.fails("run", bridle.copier("f32"), "a=a.npy")


def test_an_archive_is_told_from_an_array(bridle):
    np.savez("a.npz", a=np.zeros(3))
    assert "`a.npz` is an archive" in bridle.fails("run", bridle.copier("f32"), "a=a.npz")


@pytest.mark.parametrize("make", [lambda path: None, os.mkdir, os.mkfifo])
def test_what_is_no_file_is_refused(bridle, make):
    make("a.npy")
    assert "cannot read `a.npy`" in bridle.fails("run", bridle.copier("f32"), "a=a.npy")
