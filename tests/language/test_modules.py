"""`use`, with the host's modules and the standard ones."""

from pathlib import Path

import numpy as np
import pytest
from checks import assert_results, assert_says

SHAPES = """use base.units
struct Circle { centre: vec2, radius: f64 }
const SIDES = [3, 4, 5]
const _HALF = 0.5
fn _square(x) { x * x }
fn area(c: Circle) -> f64 { _square(c.radius * units.SCALE) * _HALF }
fn pick(k) { SIDES[k] }
"""
UNITS = "const SCALE = 0.1\nfn spin(n) { let k = 0; while k < n limit 3 { k += 1 }; k }"


def supplied(modules):
    words = []
    for name, source in modules.items():
        Path(f"{name}.bridle").write_text(source)
        words += ["--module", f"{name}={name}.bridle"]
    return words


@pytest.fixture
def modules(bridle):
    return supplied(
        {"geo.shapes": SHAPES, "base.units": UNITS, "geo.units": UNITS, "unused": "not a kernel ("}
    )


def test_a_module_brings_consts_structs_and_functions(bridle, modules):
    kernel = bridle.kernel(
        """c[i] = shapes.Circle { centre: vec2(i), radius: i }
        o[i] = shapes.area(c[i]) + units.SCALE
        n[i] = shapes.SIDES[i % 3] + _square(i) + SIDES""",
        top="use geo.shapes\nuse base.units\nconst SIDES = 100\nfn _square(x) { -x }",
        c="output(shapes.Circle)",
        o="output(f64)",
        n="output(i32)",
    )
    k = np.arange(20, dtype="i4")
    circles = np.array([((i, i), i) for i in k], [("centre", "f4", 2), ("radius", "f8")])
    wanted = {"c": circles, "o": (k * 0.1) ** 2 * 0.5 + 0.1, "n": k % 3 + 3 - k + 100}
    assert_results(bridle.run(kernel, *modules, "--shape", "20"), wanted)


def test_a_module_is_counted_like_the_kernel(bridle, modules):
    def work(call, top):
        return bridle.json(
            "run", bridle.kernel(f"o[i] = {call}(i)", top=top, o="output(i32)"), *modules, "--shape", "4"
        )["work"]

    assert work("units.spin", "use base.units") == work("spin", UNITS)


@pytest.mark.parametrize(
    ("call", "status", "place"),
    [
        ("shapes.pick(i)", "out_of_bounds", ["geo.shapes", 7, 3]),
        ("units.spin(i)", "loop_limit", ["base.units", 2, 4]),
    ],
)
def test_a_fault_in_a_module_has_its_place_there(bridle, modules, call, status, place):
    kernel = bridle.kernel(f"o[i] = {call}", top="use geo.shapes\nuse base.units", o="output(i32)")
    report = bridle.verdict(status, kernel, *modules, "--shape", "9")
    assert [report[fact] for fact in ["source", "line", "element"]] == place


@pytest.mark.parametrize(
    ("body", "top", "parts"),
    [
        ("", "use geo.shape", ["geo.shape"]),
        ("", "use std.nothing", ["std.nothing"]),
        ("let x = shapes._HALF", "use geo.shapes", ["_HALF", "private"]),
        ("let x = shapes._square(2)", "use geo.shapes", ["_square", "private"]),
        ("let x = shapes.aera(2)", "use geo.shapes", ["aera", "area"]),
        ("let x = pick(2)", "use geo.shapes", ["pick"]),
        ("let x = units.SCALE", "use geo.shapes", ["units"]),
        ("", "use geo.units\nuse base.units", ["units", "two modules"]),
        ("let x = shapes", "use geo.shapes", ["module"]),
        ("let x = noise.fbm(vec2(1.0), 2)", "", ["noise"]),
    ],
)
def test_a_name_that_is_not_there_is_explained(bridle, modules, body, top, parts):
    report = bridle.json("check", bridle.kernel(body, top=top), *modules, status="compile_error")
    assert report["source"] == "k.bridle"
    assert_says(report, parts)


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("fn f(x) { x + }", []),
        ("fn f(x) { x + true }", ["bool"]),
        ("fn f(x) { secret[x] }", ["secret"]),
        ("let a = input(i32); fn f(x) { x }", ["module"]),
        ("fn f(x) { f(x) }", []),
        ("fn f(x: i32) { x }; fn f(x: f32) { x }", ["`f`"]),
        ("use absent", ["absent"]),
    ],
)
def test_a_mistake_in_a_module_has_its_place_there(bridle, source, parts):
    kernel = bridle.kernel("let x = m.f(i)", top="use m", secret="input(i32)")
    report = bridle.json("check", kernel, *supplied({"m": f"\n\n\n\n\n\n{source}"}), status="compile_error")
    assert (report["source"], report["line"]) == ("m", 7)
    assert source in report["excerpt"]
    assert_says(report, parts)


@pytest.mark.parametrize("sources", [{"a": "use a"}, {"a": "use b", "b": "use c", "c": "use a"}])
def test_a_cycle_is_refused(bridle, sources):
    report = bridle.json("check", bridle.kernel("", top="use a"), *supplied(sources), status="compile_error")
    assert_says(report, ["`a`"])


def test_modules_share_the_kernels_limits(bridle):
    sources = {f"m{k}": f"use m{k + 1}\nfn f(x) {{ m{k + 1}.f(x) + m{k + 1}.f(x + 1) }}" for k in range(60)}
    kernel = bridle.kernel("o[i] = m0.f(i)", top="use m0", o="output(i32)")
    words = supplied(sources | {"m60": "fn f(x) { x }"})
    assert "operations" in bridle.fails("check", kernel, *words, status="compile_error")
