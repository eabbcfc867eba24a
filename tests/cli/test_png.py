"""Pillow reads the pictures."""

import numpy as np
import pytest
from PIL import Image

# Its run would fail in another way, so a refusal shows that it never began.
FAULTY = "loop limit 1 { }"


@pytest.mark.parametrize(
    ("channels", "mode"), [((), "L"), ((1,), "L"), ((2,), "LA"), ((3,), "RGB"), ((4,), "RGBA")]
)
def test_the_last_axis_is_the_channels(bridle, channels, mode):
    samples = np.random.default_rng(1).integers(0, 256, (5, 7, *channels))
    np.save("a.npy", samples)
    assert bridle.json("run", bridle.copier("i32"), "a=a.npy", "-o", "o=o.png")["warnings"] == []
    with Image.open("o.png") as image:
        assert (image.mode, image.size) == (mode, (7, 5))
        np.testing.assert_array_equal(np.asarray(image).reshape(samples.shape), samples)


@pytest.mark.parametrize(
    ("type", "mode"), [("[u8; 2]", "LA"), ("[u8; 3]", "RGB"), ("vec3", "RGB"), ("vec4", "RGBA")]
)
def test_a_vector_or_array_is_the_channels(bridle, type, mode):
    samples = np.random.default_rng(1).integers(0, 256, (5, 7, len(mode)))
    np.save("a.npy", samples)
    bridle.json("run", bridle.copier(type), "a=a.npy", "-o", "o=o.png")
    with Image.open("o.png") as image:
        assert image.mode == mode
        np.testing.assert_array_equal(image, samples)


def test_u16_keeps_its_16_bits(bridle):
    samples = np.random.default_rng(1).integers(0, 2**16, (5, 7, 3))
    np.save("a.npy", samples[:, :, 0])
    assert bridle.json("run", bridle.copier("u16"), "a=a.npy", "-o", "o=o.png")["warnings"] == []
    with Image.open("o.png") as image:
        np.testing.assert_array_equal(image, samples[:, :, 0])
    np.save("a.npy", samples)
    bridle.json("run", bridle.copier("[u16; 3]"), "a=a.npy", "-o", "o=o.png")
    with Image.open("o.png") as image:  # Pillow keeps only the high bytes of colours.
        np.testing.assert_array_equal(image, samples >> 8)


def test_rows_scatters_and_fields_are_pictures_too(bridle):
    kernel = bridle.kernel(
        "rows[i, i] = 9\nh[i, 0].add(i)",
        top="struct P { grey: [u8; 5], id: i32 }",
        rows="output(u8, 4)",
        h="scatter(i32, sum, 3, 2)",
        p="output(P)",
    )
    bridle.json("run", kernel, "--shape", "3", "-o", "rows=rows.png", "-o", "h=h.png", "-o", "p.grey=p.png")
    for name, want in [("rows", 9 * np.eye(3, 4)), ("h", [[0, 0], [1, 0], [2, 0]]), ("p", np.zeros((3, 5)))]:
        with Image.open(f"{name}.png") as image:
            np.testing.assert_array_equal(image, want)


@pytest.mark.parametrize(
    "declared", ["reduce(i32, sum)", "emit(i32)", "scatter(i32, sum, 3)", "output(u8, 5)"]
)
def test_any_result_that_is_no_picture_is_refused(bridle, declared):
    kernel = bridle.kernel("", o=declared)
    assert "`o.png` cannot hold" in bridle.fails("run", kernel, "--shape", "2x2", "-o", "o=o.png")


@pytest.mark.parametrize(
    ("type", "values", "samples", "clipped"),
    [
        (
            "f32",
            [-0.4, 0.5, 1.5, 2.5, 255.4, 255.5, -0.6, np.inf, np.nan],
            [0, 0, 2, 2, 255, 255, 0, 255, 0],
            4,
        ),
        ("i32", [-(2**31), 0, 255, 256], [0, 0, 255, 255], 2),
        ("f16", [0.5, 1.5, 300], [0, 2, 255], 1),
        ("i16", [-1, 256, 7], [0, 255, 7], 2),
        ("i64", [2**32 + 1, 7], [255, 7], 1),
        ("u32", [2**32 - 1, 7], [255, 7], 1),
    ],
)
def test_samples_are_rounded_and_saturated_with_a_warning(bridle, type, values, samples, clipped):
    np.save("a.npy", [values])
    call = ["run", bridle.copier(type), "a=a.npy", "-o", "o=o.png"]
    [warning] = bridle.json(*call)["warnings"]
    assert warning.startswith(f"{clipped} of the {len(values)} samples in `o.png`")
    assert f"warning: {warning}" in bridle.text(*call).stderr
    with Image.open("o.png") as image:
        assert np.asarray(image).tolist() == [samples]


@pytest.mark.parametrize("shape", ["12", "0x4", "2x2x5", "2x2x2x2", "1x1000001"])
def test_an_unsuitable_shape_is_refused_before_the_run(bridle, shape):
    message = bridle.fails("run", bridle.kernel(FAULTY, o="output(i32)"), "--shape", shape, "-o", "o=o.png")
    assert f"`o.png` cannot hold the shape {shape}:" in message


def test_an_unsuitable_input_is_refused_before_the_run(bridle):
    np.save("a.npy", np.zeros(12, np.int32))
    kernel = bridle.kernel(f"o[i] = a[i]\n{FAULTY}", a="input(i32)", o="output(i32)")
    assert "`o.png` cannot hold the shape 12:" in bridle.fails("run", kernel, "a=a.npy", "-o", "o=o.png")


def test_the_picture_has_the_domains_shape_and_not_the_inputs(bridle):
    bands = np.arange(2 * 3 * 9).reshape(2, 3, 9)
    np.save("a.npy", bands)
    kernel = bridle.kernel("o[y, x] = a[y, x, 8]", "y, x", a="input(i32)", o="output(i32)")
    bridle.json("run", kernel, "a=a.npy", "-o", "o=o.png")
    with Image.open("o.png") as image:
        np.testing.assert_array_equal(image, bands[:, :, 8])


@pytest.mark.parametrize(("rows", "columns"), [(108, 192), (150, 80)])
def test_the_example_draws_the_mandelbrot_set(bridle, rows, columns):
    example = bridle.root / "examples" / "mandelbrot.bridle"
    assert bridle.json("run", example, "--shape", f"{rows}x{columns}", "-o", "o=o.png")["warnings"] == []
    with Image.open("o.png") as image:
        grey = np.asarray(image)
    pixel = max(2.5 / rows, 3 / columns)
    np.testing.assert_array_equal(grey, grey[::-1])
    # The set's known area, and a fringe that is drawn black too.
    assert 1.5066 < np.count_nonzero(grey == 0) * pixel**2 < 1.5066 * 1.1
    assert len(np.unique(grey)) > 100
