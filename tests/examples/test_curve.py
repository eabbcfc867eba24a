"""std.curve against the textbook polynomials and easings."""

from math import comb

import numpy as np
import pytest
from kernels import evaluate
from numpy.testing import assert_allclose, assert_array_equal
from runner import DEVICES

TOLERANCE = {"f32": 4e-6, "vec3": 4e-6, "f64": 1e-13}
T = np.hstack([0, 1, np.linspace(-0.25, 1.25, 301)])


def bezier(points, t):
    n = len(points) - 1
    return sum(comb(n, k) * (1 - t) ** (n - k) * t**k * point for k, point in enumerate(points))


def catmull_rom(points, t):
    a, b, c, d = points
    return (2 * b + (c - a) * t + (2 * a - 5 * b + 4 * c - d) * t**2 + (3 * b - a - 3 * c + d) * t**3) / 2


def bounce_out(t):
    arcs = [
        7.5625 * (t - middle / 2.75) ** 2 + low
        for middle, low in [(0, 0), (1.5, 3 / 4), (2.25, 15 / 16), (2.625, 63 / 64)]
    ]
    return np.choose(np.digitize(2.75 * t, [1, 2, 2.5]), arcs)


EASE_IN = {
    "quad": lambda t: t**2,
    "cubic": lambda t: t**3,
    "sine": lambda t: 1 - np.cos(np.pi * t / 2),
    "expo": lambda t: (1024**t - 1) / 1023,
    "back": lambda t: 2.70158 * t**3 - 1.70158 * t**2,
    "elastic": lambda t: (1024**t - 1) / 1023 * np.cos(2 * np.pi * (1 - t) / 0.3),
    "bounce": lambda t: 1 - bounce_out(1 - t),
}


@pytest.mark.parametrize("type", TOLERANCE)
def test_curves_and_their_tangents(type):
    dtype = "f8" if type == "f64" else "f4"
    lanes = (3,) if type == "vec3" else ()
    points = dict(
        zip("abcd", np.random.default_rng(1).uniform(-1, 1, (4, len(T), *lanes)).astype(dtype), strict=True)
    )
    curves = [(bezier, "abc", "ac"), (bezier, "abcd", "ad"), (catmull_rom, "abcd", "bc")]

    def call(curve, names, suffix=""):
        return f"curve.{curve.__name__}{suffix}({', '.join(names)}, t)"

    got = evaluate(
        {call(curve, names, suffix): type for curve, names, _ in curves for suffix in ("", "_tangent")},
        t=("f64" if type == "f64" else "f32", T.astype(dtype)),
        **{name: (type, x) for name, x in points.items()},
    )
    t = T.reshape(-1, *[1] * len(lanes))
    for curve, names, (first, last) in curves:
        # A tiny imaginary step gives the derivative, with no cancellation.
        expected = curve([points[name].astype("f8") for name in names], t + 1e-30j)
        assert_allclose(got[call(curve, names)], expected.real, rtol=0, atol=TOLERANCE[type])
        assert_allclose(
            got[call(curve, names, "_tangent")], expected.imag * 1e30, rtol=0, atol=TOLERANCE[type]
        )
        assert_array_equal(got[call(curve, names)][:2], [points[first][0], points[last][1]])


@pytest.mark.parametrize("type", TOLERANCE)
def test_easings(type):
    t = np.hstack([T, -np.inf, np.inf]).astype("f8" if type == "f64" else "f4")
    if type == "vec3":
        t = np.column_stack([t, t[::-1], np.roll(t, 100)])
    calls = {f"curve.ease_{way}_{name}(t)": type for name in EASE_IN for way in ("in", "out", "in_out")}
    got = evaluate(calls, t=(type, t), on=DEVICES[:1] if type == "vec3" else DEVICES)
    s = t.astype("f8").clip(0, 1)
    ends = (s == 0) | (s == 1)
    for name, ease in EASE_IN.items():
        both = np.where(s < 0.5, ease(2 * s) / 2, 1 - ease(2 - 2 * s) / 2)
        for way, expected in {"in": ease(s), "out": 1 - ease(1 - s), "in_out": both}.items():
            values = got[f"curve.ease_{way}_{name}(t)"]
            assert_allclose(values, expected, rtol=0, atol=TOLERANCE[type], err_msg=f"{way} {name}")
            assert_array_equal(values[ends], s[ends], err_msg=f"{way} {name}")


def test_whole_numbers_may_be_points():
    calls = [
        "bezier(0, 4, 2, t)",
        "bezier_tangent(0, 4, 2, 1, t)",
        "catmull_rom(0, 6, 6, 0, t)",
        "ease_in_quad(1)",
    ]
    got = evaluate(
        {f"curve.{call}": "f32" for call in calls}, t=("f32", np.array([0.5], "f4")), on=DEVICES[:1]
    )
    assert_allclose(np.hstack(list(got.values())), [2.5, -0.75, 6.75, 1])
