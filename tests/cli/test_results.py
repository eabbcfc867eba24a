"""Each type and each kind of result, printed and in files."""

from pathlib import Path

import numpy as np
import pytest
from runner import DTYPES, assert_same


@pytest.mark.parametrize("type", ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"])
def test_integers_are_printed_with_every_digit(bridle, type):
    limits = np.iinfo(DTYPES[type])
    values = [limits.min, 1, limits.max - 1, limits.max]
    np.save("a.npy", np.array(values, limits.dtype))
    call = ["run", bridle.copier(type), "a=a.npy"]
    assert bridle.text(*call).stdout == f"o: {type} 4\n{values}\n"
    assert bridle.json(*call)["results"]["o"]["values"] == values


def test_halves_have_numpys_digits(bridle):
    powers = np.arange(1, 31) << 10
    words = np.r_[
        1, 2, 0x7BFF, powers - 1, powers, powers + 1, np.random.default_rng(1).integers(0, 0x7C00, 400)
    ]
    values = np.r_[words, words | 0x8000].astype("u2").view("f2")
    np.save("a.npy", values)
    result = bridle.json("run", bridle.copier("f16"), "a=a.npy")["results"]["o"]
    assert (result["type"], result["values"]) == ("f16", [float(str(value)) for value in values])


@pytest.mark.parametrize(
    ("type", "dtype", "texts"),
    [
        ("f16", "f2", ["0.1", "-0.0", "65500.0", "6e-08", "-0.01563", "nan"]),
        ("f64", "f8", ["0.1", "-0.0", "0.30000000000000004", "5e-324", "1.7976931348623157e+308", "nan"]),
    ],
)
def test_narrow_and_wide_floats_are_printed_in_their_shortest_form(bridle, type, dtype, texts):
    np.save("a.npy", np.array([float(text) for text in texts], dtype))
    call = ["run", bridle.copier(type), "a=a.npy"]
    assert bridle.text(*call).stdout == f"o: {type} 6\n[{', '.join(texts)}]\n"
    assert bridle.json(*call)["results"]["o"]["values"] == [*map(float, texts[:-1]), "nan"]


def test_each_kind_of_result_is_printed_and_written(bridle):
    kernel = bridle.kernel(
        "total.add(i)\nfar.add(vec2(float(i), 0.5))\nh[i % 2, 1].add(1)\ns.add(i)\nif i > 1 { e.add(i) }",
        total="reduce(i32, sum)",
        far="reduce(vec2, max)",
        h="scatter(i32, sum, 2, 2)",
        s="scan(i32, sum)",
        e="emit(u8)",
        none="emit(vec3)",
    )
    assert bridle.text("run", kernel, "--shape", "4").stdout == (
        "total: i64 = 6\nfar: f32 2\n[3.0, 0.5]\nh: i64 2x2\n[[0, 2],\n [0, 2]]\n"
        "s: i64 4\n[0, 1, 3, 6]\ne: u8 2\n[2, 3]\nnone: f32 0x3\n[]\n"
    )
    printed = bridle.json("run", kernel, "--shape", "4")["results"]
    assert printed["total"] == {"type": "i64", "shape": [], "values": [6], "abridged": False}
    written = bridle.run(kernel, "--shape", "4", on=["auto"])
    assert list(printed) == list(written)
    for name, array in written.items():
        assert (list(array.shape), array.ravel().tolist()) == (
            printed[name]["shape"],
            printed[name]["values"],
        )


@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
@pytest.mark.parametrize("order", "CF")
def test_an_inout_changes_its_file_only_when_told_to(bridle, dtype, order):
    state = np.arange(6).reshape(2, 3).astype(dtype, order=order)
    np.save("in.npy", state)
    before = Path("in.npy").read_bytes()
    call = ["run", bridle.kernel("s[i] *= 2", s="inout(i32)"), "s=in.npy"]
    assert bridle.json(*call)["results"]["s"]["values"] == [0, 2, 4, 6, 8, 10]
    bridle.json(*call, "-o", "s=out.npy")
    assert_same(np.load("out.npy"), state * 2)
    assert Path("in.npy").read_bytes() == before
    for _ in range(2):
        bridle.json(*call, "-o", "s=in.npy")
    assert_same(np.load("in.npy"), state * 4)


def test_a_failed_run_leaves_an_inouts_file(bridle):
    np.save("s.npy", np.arange(6, dtype="i4"))
    kernel = bridle.kernel("s[i] = 9\nloop limit 1 { }", s="inout(i32)")
    bridle.fails("run", kernel, "s=s.npy", "-o", "s=s.npy", status="loop_limit")


def test_an_inout_must_be_given_and_of_its_type(bridle):
    kernel = bridle.kernel("s[i] += 1", s="inout(i32)")
    assert "`s`" in bridle.fails("run", kernel, "--shape", "3", "-o", "s=s.npy")
    assert bridle.json("check", kernel)["missing"] == ["s"]
    np.save("s.npy", np.arange(6, dtype="i8"))
    assert "`s` is i32, but `s.npy` gives it i64" in bridle.fails("run", kernel, "s=s.npy")


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("0", 0),
        ("1e3", 1000),
        ("12B", 12),
        ("2KiB", 2048),
        ("1.5kb", 1500),
        ("0.25MiB", 2**18),
        ("1MB", 10**6),
    ],
)
def test_the_emit_limit_is_exact(bridle, text, size):
    call = ["run", bridle.kernel("e.add(1)", e="emit(u8)"), "--emit-limit", text, "--shape"]
    assert bridle.json(*call, str(size))["results"]["e"]["shape"] == [size]
    bridle.fails(*call, str(size + 1), "-o", "e=e.npy", status="over_output")
    assert bridle.json(*call, str(size + 1), status="over_output")["limit"] == size
