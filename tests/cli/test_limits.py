"""Past each stated limit, the refusal names it and takes little. Below it, memory follows the input."""

import resource
import struct
from pathlib import Path

import numpy as np
import pytest
from test_png_input import GREY, png

MIB = 2**20


def capped():
    """Far above what a refusal takes, and far below what believing these inputs would."""
    resource.setrlimit(resource.RLIMIT_DATA, (512 * MIB, 512 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def npy(descr="'<f4'", shape="(1,)", padding=0):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}{' ' * padding}\n".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(4)


FILES = {
    "a long header": ("a.npy", lambda: npy(padding=4 * MIB), "over 4 MiB"),
    "many axes": ("a.npy", lambda: npy(shape=str((1,) * 65)), "more than 64 axes"),
    "deep records": ("a.npy", lambda: npy("[('x', " * 100_000), "nested more than 256 deep"),
    "a claim of terabytes": ("a.npy", lambda: npy(shape=f"({10**12},)"), "cut short"),
    "an unknown type": ("a.npy", lambda: npy("'double'"), "the type `double`"),
    "many columns": ("a.csv", lambda: b"1," * 30 * MIB, "at most 2^20 columns"),
    "many headings": ("a.csv", lambda: b"a" + b",b" * MIB + b"\n1\n", "at most 2^20 columns"),
    "a wide picture": ("a.png", lambda: png((1, 10**6 + 1), 8, GREY, bytes(10**6 + 2)), "at most 1000000"),
    "a tall picture": ("a.png", lambda: png((2**31 - 1, 1), 8, GREY, b""), "at most 1000000"),
    "a claim of pixels": ("a.png", lambda: png((10**6, 10**6), 8, GREY, b""), "too short for"),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_past_a_limit(bridle, kind):
    name, make, words = FILES[kind]
    Path(name).write_bytes(make())
    assert words in bridle.fails("run", bridle.copier("f32"), f"a={name}", preexec_fn=capped)


def test_a_small_picture_of_many_pixels(bridle):
    side = 2**14 + 8
    Path("a.png").write_bytes(png((side, side), 1, GREY, bytes(side * (1 + side // 8))))
    call = ["run", bridle.copier("u8"), "a=a.png"]
    assert "--pixel-limit" in str(bridle.json(*call, status="over_memory", preexec_fn=capped))


def doubling(levels):
    return "fn g0(x) { x + 1 }\n" + "".join(f"fn g{k + 1}(x) {{ g{k}(g{k}(x)) }}\n" for k in range(levels))


SOURCES = {
    "bytes": (" " * 3 * MIB, "", "the most allowed is 2097152"),
    "far more bytes": (" " * 20 * MIB, "", "the most allowed is 2097152"),
    "tokens": (";" * 200_001, "", "the most allowed is 200000"),
    "nesting": ("(" * 100_000, "", "nested more than 256 deep"),
    "operations": ("o[i] = g60(i)", doubling(60), "more than 1048576 operations"),
    "steps": ("o[i] = g17(i)", doubling(17), "the most allowed, 3145728 steps"),
    "a type": ("let t = [i; 1000000000]", "", "the most allowed is 65536"),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_source_past_a_limit(bridle, kind):
    body, top, words = SOURCES[kind]
    kernel = bridle.kernel(body, top=top, o="output(i32)")
    assert words in bridle.fails("check", kernel, status="compile_error", preexec_fn=capped)


NEST = "".join(f"for k{k} in 0..n {{ t += t * k{k} + n; x += a[t]; x += a[t + 2]\n" for k in range(120))
# Each gives x, from a = [1, 2] and n = 1.
MANY_LOOPS = {
    "in a row": ("for k in 0..7 { x += a[0] * k }\n" * 200, 200 * 21),
    "nested": (NEST + "}" * 120 + "\n", 120 * (1 + 2)),
}


@pytest.mark.parametrize("kind", MANY_LOOPS)
def test_many_loops_are_kept_from_the_passes_that_would_not_finish(bridle, kind):
    loops, expected = MANY_LOOPS[kind]
    body = f"let x = i; let t = 0\n{loops}o[i] = x"
    kernel = bridle.kernel(body, a="input(i32, edge: wrap)", n="param(i32, 1)", o="output(i32)")
    np.save("a.npy", np.array([1, 2], np.int32))
    bridle.json("run", kernel, "a=a.npy", "--device", "cpu", "-o", "o=o.npy", preexec_fn=capped)
    assert np.load("o.npy").tolist() == [expected, expected + 1]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a" + " " * 65536, "the most allowed is 65536"),
        ("a*" * 30_000 + "a", "more than 2048 operations"),
        ("(" * 60_000, "nested more than 200 deep"),
    ],
    ids=["bytes", "operations", "nesting"],
)
def test_a_formula_past_a_limit(bridle, formula, words):
    assert words in bridle.fails("eval", formula, "a=1", status="compile_error", preexec_fn=capped)


def write_npy(count):
    np.save("a.npy", np.ones(count, ">f8"))
    return "a.npy"


def write_csv(count):
    Path("a.csv").write_text("a,b\n" + "1.5,word\n" * count)
    return "a.csv"


def write_png(count):
    Path("a.png").write_bytes(png((count // 1000, 1000), 8, GREY, (b"\0" + b"\1" * 1000) * (count // 1000)))
    return "a.png"


@pytest.mark.parametrize("write", [write_npy, write_csv, write_png])
def test_ten_times_the_file_takes_about_ten_times_the_memory(bridle, write):
    kernel = bridle.kernel("total.add(a[i])", a="input(f32)", total="reduce(f32, sum)")
    least, small, large = (
        bridle.peak_bytes("run", kernel, f"a={write(count)}", "--device", "interp")
        for count in (1000, 10**6, 10**7)
    )
    assert large - least <= 12 * (small - least)
