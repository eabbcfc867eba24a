"""The pictures come from Pillow, and from an encoder here for the forms that Pillow does not write."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from runner import assert_same

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: (), RGB: (3,), GREY_ALPHA: (2,), RGBA: (4,)}
# Of each pass: the first row, the rows' step, the first column and the columns' step.
ADAM7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(shape, bits, colour, lines, interlaced=False, extra=b""):
    header = struct.pack(">IIBBBBB", shape[1], shape[0], bits, colour, 0, 0, interlaced)
    chunks = chunk(b"IHDR", header) + extra + chunk(b"IDAT", zlib.compress(lines)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def encoded(samples, bits, colour, interlaced=False, extra=b""):
    passes = [samples[y::dy, x::dx] for y, dy, x, dx in ADAM7] if interlaced else [samples]
    rows = [row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1 for part in passes for row in part if row.size]
    lines = b"".join(b"\0" + np.packbits(row).tobytes() for row in rows)
    return png(samples.shape, bits, colour, lines, interlaced, extra)


def read(bridle, content, type="i32"):
    Path("a.png").write_bytes(content)
    return bridle.run(bridle.copier(type), "a=a.png", on=["interp"])["o"]


def refusal(bridle, content, *words, type="i32", status="bad_input"):
    Path("a.png").write_bytes(content)
    return bridle.fails("run", bridle.copier(type), "a=a.png", *words, status=status)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("colour", "bits"),
    [(GREY, 1), (GREY, 2), (GREY, 4), *((each, bits) for each in CHANNELS for bits in (8, 16))],
)
def test_samples_are_raw(bridle, colour, bits, interlaced):
    samples = np.random.default_rng(1).integers(0, 2**bits, (11, 13, *CHANNELS[colour]), np.int32)
    gamma = chunk(b"gAMA", struct.pack(">I", 20000))
    assert_same(read(bridle, encoded(samples, bits, colour, interlaced, gamma)), samples)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 3), (5, 4)])
def test_a_small_interlaced_picture_lacks_some_passes(bridle, shape):
    samples = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    assert_same(read(bridle, encoded(samples, 8, GREY, True)), samples)


@pytest.mark.parametrize("alphas", [b"", b"\x07"])
@pytest.mark.parametrize(("bits", "interlaced"), [(1, False), (2, True), (4, False), (8, True)])
def test_a_palette_is_expanded(bridle, bits, interlaced, alphas):
    random = np.random.default_rng(1)
    palette = chunk(b"PLTE", random.bytes(3 * 2**bits)) + (chunk(b"tRNS", alphas) if alphas else b"")
    got = read(
        bridle, encoded(random.integers(0, 2**bits, (9, 10)), bits, PALETTE, interlaced, palette), "u8"
    )
    with Image.open("a.png") as image:
        assert_same(got, np.asarray(image.convert("RGBA" if alphas else "RGB")))


@pytest.mark.parametrize(
    ("type", "dtype"), [("[u8; 3]", np.uint8), ("vec3", np.float32), ("f16", np.float16)]
)
def test_pillows_picture_is_converted(bridle, type, dtype):
    samples = np.random.default_rng(1).integers(0, 9, (40, 50, 3)).cumsum(1).astype(np.uint8)
    Image.fromarray(samples).save("a.PNG")
    assert_same(bridle.run(bridle.copier(type), "a=a.PNG", on=["interp"])["o"], samples.astype(dtype))


def test_a_sample_must_fit_the_input(bridle):
    content = encoded(np.array([[1, 0], [300, 1]]), 16, GREY)
    for type in ["u8", "bool"]:
        assert "sample 300 at [1, 0]" in refusal(bridle, content, type=type)


def test_an_inout_has_the_files_type(bridle):
    Path("a.png").write_bytes(encoded(np.array([[1, 2]]), 8, GREY))
    assert "only an input is converted" in bridle.fails("run", bridle.kernel("", a="inout(f32)"), "a=a.png")
    bridle.json("run", bridle.kernel("a[i] = a[i] + 1", a="inout(u8)"), "a=a.png", "-o", "a=a.png")
    with Image.open("a.png") as image:
        assert np.asarray(image).tolist() == [[2, 3]]


SMALL = encoded(np.arange(12).reshape(3, 4), 8, GREY)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a PNG"),
        (b"\xff\xd8\xff\xe0", "not a PNG"),
        *((SMALL[:end], "cut short") for end in [6, 20, 45, -14, -1]),
        (SMALL[:-14] + b"??" + SMALL[-12:], "damaged"),
        (png((3, 4), 8, GREY, bytes(10)), "damaged"),
        (png((1, 1), 8, GREY, b"\x09\0"), "damaged"),
        (png((0, 4), 8, GREY, b""), "damaged"),
        (png((1, 1), 3, GREY, bytes(2)), "damaged"),
        (png((1, 1), 8, PALETTE, bytes(2)), "damaged"),
        (png((1, 1), 8, PALETTE, b"\0\1", extra=chunk(b"PLTE", bytes(3))), "colour 1 of a palette of 1"),
        (png((2**31 - 1, 2**31 - 1), 16, RGBA, bytes(99)), "a side may have"),
        (png((10**6, 10**6), 16, RGBA, bytes(99)), "too short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_picture_is_refused(bridle, content, cause):
    assert cause in refusal(bridle, content)


def test_a_small_file_cannot_ask_for_much_memory(bridle):
    side = 2**14 + 8
    bomb = png((side, side), 1, GREY, bytes(side * (side // 8 + 1)))
    assert "--pixel-limit" in refusal(bridle, bomb, status="over_memory")
    assert "12 pixels" in refusal(bridle, SMALL, "--pixel-limit", "11", status="over_memory")
    bridle.json("run", "k.bridle", "a=a.png", "--pixel-limit", "12")

    texts = chunk(b"zTXt", b"k\0\0" + zlib.compress(bytes(7 * 2**20))) * 100
    Path("a.png").write_bytes(png((1, 1), 8, GREY, bytes(2), extra=texts))
    assert bridle.peak_bytes("run", "k.bridle", "a=a.png") < 100 * 2**20
