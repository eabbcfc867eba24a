"""The narrow types: read as i32 or f32, and saturated or rounded when stored."""

import numpy as np
import pytest
from checks import assert_mistake, assert_results, check, evaluate
from oracle import INF, NAN, hard_values, random_values
from runner import DTYPES, assert_same

NARROW = ["u8", "i8", "u16", "i16"]
HALVES = np.arange(2**16, dtype="u2").view("f2")


def saturated(values, type):
    limits = np.iinfo(DTYPES[type])
    return np.clip(values, limits.min, limits.max).astype(limits.dtype)


def test_every_narrow_value_reads_as_i32(bridle):
    given = {f"x{type}": np.arange(2**16 + 3).astype(DTYPES[type]) for type in NARROW}
    table = {}
    for name, values in given.items():
        table[name] = values
        table[f"{name} * -3"] = values.astype("i4") * -3
        table[f"{name}s[len({name}s) - 1 - i]"] = values[::-1]
    check(bridle, table, **given)


@pytest.mark.parametrize("length", [1, 70_003])
def test_narrow_stores_saturate(bridle, length):
    n = np.resize(np.r_[hard_values("i4"), -33_000:-32_000, -300:300, 32_000:33_000, 65_000:66_000], length)
    n = n.astype("i4")
    table = {f"n + 0 * {k}": saturated(n, type) for k, type in enumerate(NARROW)}
    table["[n, 7, -n]"] = saturated(np.stack([n, n * 0 + 7, -n], 1), "u8")
    table["n > 0"] = n > 0
    check(bridle, table, n=n)


def test_every_half_reads_exactly(bridle):
    check(bridle, {"h": HALVES.astype("f4"), "(h)": HALVES, "h * h": HALVES.astype("f4") ** 2}, h=HALVES)


def test_halves_round_to_even(bridle):
    finite = np.r_[HALVES[:0x7C00], 65536].astype("f4")
    ties = (finite[:-1] + finite[1:]) / 2
    sizes = np.r_[ties, np.nextafter(ties, 0), np.nextafter(ties, INF), hard_values("f4")]
    check(bridle, {"x": np.r_[sizes, -sizes].astype("f2")}, x=np.r_[sizes, -sizes])


def test_a_stored_half_nan_is_one_value(bridle):
    results = evaluate(bridle, {"h": "f16", "to_bits(h)": "u32"}, h=HALVES[np.isnan(HALVES)])
    assert set(results["h"].view("u2").tolist()) == {0x7E00}
    assert set(results["to_bits(h)"].tolist()) == {0x7FC00000}


def test_locals_and_fields_narrow_too(bridle):
    n, x = np.arange(-400, 400, 7, "i4"), np.r_[random_values("f4", 112), INF, NAN, 65520].astype("f4")
    byte, half = np.clip(n, 0, 255), x.astype("f2").astype("f4")
    table = {
        "{ let t: [u8; 2] = [n, 0]; t[0] }": byte,
        "{ let t: [u8; 40] = [0; 40]; t[i % 40] = n; t[i % 40] += 200; t[i % 40] }": np.clip(
            byte + 200, 0, 255
        ),
        "{ let t: [f16; 40] = [x; 40]; t[i % 40] }": half,
        "S { small: n, half: x }.small": np.clip(n, -128, 127),
        "{ let s = S { small: 0, half: 0.0 }; s.half = x; s.half }": half,
        "first([n, n])": byte,
    }
    check(bridle, table, "struct S { small: i8, half: f16 }\nfn first(t: [u8; 2]) { t[0] }", n=n, x=x)


def test_an_output_reads_back_what_it_stored(bridle):
    n, x = np.arange(-300, 600, 7, "i4"), random_values("f4", 129)
    kernel = bridle.kernel(
        """b[i] = n[i]
        b[i] -= 100
        h[i] = x[i]
        lost[i] = x[i] - h[i]
        row[i, 1] = n[i]
        row[i, 2] = row[i, 1] / 2""",
        n="input(i32)",
        x="input(f32)",
        b="output(u8)",
        h="output(f16)",
        lost="output(f32)",
        row="output(u8, 3)",
    )
    byte = np.clip(n, 0, 255)
    row = np.stack([0 * byte, byte, byte // 2], 1).astype("u1")
    wanted = {"b": saturated(byte - 100, "u8"), "lost": x - x.astype("f2"), "row": row}
    assert_results(bridle.run(kernel, n=n, x=x), wanted)


def test_an_rgb_image_is_an_array_of_bytes(bridle):
    image = random_values("u1", (13, 11, 3))
    kernel = bridle.kernel(
        "o[y, x] = int(vec3(image[y, x]).bgr * 1.5 - 40.0)",
        "y, x",
        image="input([u8; 3])",
        o="output([u8; 3])",
    )
    assert_same(bridle.run(kernel, image=image)["o"], saturated(image[..., ::-1] * 1.5 - 40, "u8"))


def test_any_byte_but_zero_is_true(bridle):
    raw = np.arange(256, dtype="u1")
    check(bridle, {"int(b)": (raw > 0).astype("i4"), "b == true": raw > 0, "!b": raw == 0}, b=raw.view("?"))


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("let x: u8 = i", ["u8"]),
        ("let x: f16 = 1.0", ["f16"]),
        ("let x = u8(i)", ["u8"]),
        ("o[i] = float(i)", ["f32"]),
        ("o[i] = i64(i)", ["i64"]),
        ("o[i] = u32(i)", ["u32"]),
        ("o[i] = i > 0", ["bool"]),
        ("h[i] = f64(i)", ["f64"]),
    ],
)
def test_a_storage_type_in_the_wrong_place_is_a_mistake(bridle, body, parts):
    assert_mistake(bridle, body, parts, o="output(u8)", h="output(f16)")
