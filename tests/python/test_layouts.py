"""Arrays in every layout, and through the buffer protocol and DLPack."""

import array
import ctypes
import mmap

import bridle
import numpy as np
import pytest
from PIL import Image
from samples import SCALE, copier, fails, same

SHAPE = (6, 50)
VALUES = np.arange(300, dtype="f4").reshape(SHAPE)
LAYOUTS = {
    "plain": lambda path: np.zeros(SHAPE, "f4"),
    "reversed": lambda path: np.zeros(SHAPE, "f4")[::-1, ::-1],
    "strided": lambda path: np.zeros((12, 150), "f4")[::2, 1::3],
    "fortran": lambda path: np.zeros(SHAPE, "f4", order="F"),
    "big-endian": lambda path: np.zeros(SHAPE, ">f4"),
    "unaligned": lambda path: np.zeros(1201, "u1")[1:].view("f4").reshape(SHAPE),
    "field": lambda path: np.zeros(SHAPE, "u1,>f4")["f1"],
    "mapped": lambda path: np.memmap(path, "f4", "w+", shape=SHAPE),
}


class DLPack:
    def __init__(self, array, device=None):
        self.array, self.device = array, device

    def __dlpack__(self, **options):
        if self.device:
            raise BufferError("it is on a GPU")
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device or self.array.__dlpack_device__()


@pytest.mark.parametrize("device", ["interp", "cpu"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_and_written(layout, device, tmp_path):
    kernel = bridle.compile(SCALE)
    a, o = LAYOUTS[layout](tmp_path / "a"), LAYOUTS[layout](tmp_path / "o")
    a[...] = VALUES
    same(kernel(a=a), VALUES * 2)
    assert kernel.run({"a": a, "o": o}, device=device)["o"] is o
    assert o.tolist() == (VALUES * 2).tolist()
    assert kernel(a=VALUES, gain=3, o=o) is o
    assert o.tolist() == (VALUES * 3).tolist()


def test_broadcast_empty_and_read_only_arrays(tmp_path):
    kernel = bridle.compile(SCALE)
    same(kernel(a=np.broadcast_to(VALUES[0], SHAPE)), np.tile(VALUES[0] * 2, (6, 1)))
    same(kernel(a=np.zeros((3, 0, 2), "f4")), np.zeros((3, 0, 2), "f4"))
    same(kernel(a=[], o=np.zeros(0, "f4")), [], "f4")
    np.save(tmp_path / "a.npy", VALUES)
    same(kernel(a=np.load(tmp_path / "a.npy", mmap_mode="r")), VALUES * 2)
    with fails("bad_input", "overlaps itself"):
        kernel(a=VALUES, o=np.lib.stride_tricks.as_strided(np.zeros(50, "f4"), SHAPE, (0, 4)))


def test_an_input_that_overlaps_an_output_is_read_first():
    values = VALUES.flatten()
    bridle.compile(SCALE)(a=values[::-1], o=values)
    same(values, VALUES.flatten()[::-1] * 2)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("bool", "?"),
        *[(f"{np.dtype(code).kind}{8 * np.dtype(code).itemsize}", code) for code in "bBhHiIlLqQefd"],
    ],
)
def test_each_type(name, code):
    values = np.array([0, 1, np.iinfo(code).max if name[0] in "iu" else 0.25], code)
    same(copier(name)(a=values), values)


def test_buffers():
    kernel = bridle.compile(SCALE)
    same(kernel(a=b"\x01\xff"), [2, 510], "f4")
    same(kernel(a=array.array("h", [-1, 2])), [-2, 4], "f4")
    same(kernel(a=memoryview(array.array("d", [1, 2, 3]))[::-2]), [6, 2], "f4")
    for out in array.array("f", [0, 0]), (ctypes.c_float * 2)(), memoryview(mmap.mmap(-1, 8)).cast("f"):
        assert kernel(a=[1, 2], o=out) is out
        assert list(out) == [2, 4]


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 2), (2, 3, 3), (2, 3, 4)])
def test_an_image_keeps_its_rows_and_channels(shape):
    pixels = np.arange(np.prod(shape), dtype="u1").reshape(shape)
    same(copier("u8")(a=Image.fromarray(pixels).copy()), pixels)


def test_masked_values_are_not_written():
    kernel = bridle.compile("let a = inout(f64)\nfn element(i) { a[i] += 1.0 }")
    masked = np.ma.array([1.0, -999.0], mask=[False, True])
    with fails("bad_input", "masked values"):
        kernel(a=masked)
    with fails("bad_input", "masked values"):
        bridle.evaluate("7", {}, out=masked)
    same(masked.data, [1, -999], "f8")
    same(kernel(a=masked[:1]).data, [2], "f8")


def test_dlpack():
    kernel, out = bridle.compile(SCALE), np.zeros(SHAPE[::-1], "f4")
    kernel(a=DLPack(VALUES[::-1]), o=DLPack(out.T))
    same(out.T, VALUES[::-1] * 2)
    with fails("bad_input", "read-only"):
        kernel(a=[1], o=DLPack(np.frombuffer(bytes(4), "f4")))
    with fails("bad_input", "it is on a GPU"):
        kernel(a=DLPack(VALUES, (2, 0)))


def test_a_result_does_not_go_to_a_producers_copy():
    class Copying(DLPack):
        def __dlpack__(self, copy=None, **options):
            if copy is False:
                raise BufferError("it can only be copied")
            return self.array.__dlpack__(copy=True, **options)

    kernel = bridle.compile(SCALE)
    same(kernel(a=Copying(VALUES)), VALUES * 2)
    with fails("bad_input", "it can only be copied"):
        kernel(a=VALUES, o=Copying(np.zeros(SHAPE, "f4")))


def test_dlpack_from_before_version_1():
    class Old(DLPack):
        def __dlpack__(self, stream=None):
            return self.array.__dlpack__()

    kernel, values = bridle.compile(SCALE), np.ones(3, "f4")
    same(kernel(a=Old(values)), [2, 2, 2], "f4")
    with fails("bad_input", "read-only"):
        kernel(a=values, o=Old(values))


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, DLPack, np.ma.asarray])
def test_nothing_is_copied(wrap):
    values = np.zeros(3, "f4")
    ticket = bridle.compile(SCALE).admit({"a": wrap(values)})
    values[:] = 5
    same(ticket.run()["o"], [10, 10, 10], "f4")


def test_a_result_outlives_everything_else():
    view = bridle.Runtime().compile(SCALE)(a=np.ones(1 << 20, "f4"))[-2:]
    view += 1
    same(view, [3, 3], "f4")
