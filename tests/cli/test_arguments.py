"""Names, params and options, and what is said when they are wrong."""

from pathlib import Path

import numpy as np
import pytest


def echo(bridle, type):
    return ["run", bridle.kernel("o[i] = p", p=f"param({type})", o=f"output({type})"), "--shape", "1"]


@pytest.mark.parametrize(
    ("type", "text", "value"),
    [
        ("bool", "true", True),
        ("bool", "False", False),
        ("bool", "1", True),
        ("i32", "-2147483648", -(2**31)),
        ("i32", "+010", 10),
        ("i32", "1_000", 1000),
        ("i32", "2.5e3", 2500),
        ("i32", "-0x1E", -30),
        ("u32", "0xFFFFFFFF", 2**32 - 1),
        ("f32", "3", 3),
        ("f32", "0x10", 16),
        ("f32", "-0", -0.0),
        ("f32", "1e-60", 0),
        ("f32", "-inf", -np.inf),
        ("f32", "nan", np.nan),
        ("f32", "3.4028235e38", np.finfo(np.float32).max),
        # Just above the midpoint of two f32s; as a double it is the midpoint, which would round down.
        ("f32", "1.0000000596046447753906250000001", 1 + 2**-23),
        ("i64", str(-(2**63)), -(2**63)),
        ("i64", "9007199254740993", 2**53 + 1),
        ("u64", str(2**64 - 1), 2**64 - 1),
        ("u64", "0x9E3779B185EBCA87", 0x9E3779B185EBCA87),
        ("u64", "1.0000000000000000001e19", 10**19 + 1),
        ("f64", "0.1", 0.1),
        ("f64", "5e-324", 5e-324),
        ("[f16; 2]", "1.000488281250000000000001,65519", [1 + 2**-10, 65504]),
        ("[i8; 2]", "-128,127", [-128, 127]),
        ("[bool; 2]", "true,0", [True, False]),
        ("vec3", "0,0.1,-4", [0, 0.1, -4]),
        ("vec2", "-1, 2", [-1, 2]),
        ("mat3", "1,2,3,4,5,6,7,8,9", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]),
    ],
)
def test_a_param_has_the_value_typed(bridle, type, text, value):
    bridle.json(*echo(bridle, type), f"p={text}", "-o", "o=o.npy")
    got = np.load("o.npy")
    assert got.tobytes() == np.array([value], got.dtype).tobytes()


@pytest.mark.parametrize(
    ("type", "text"),
    [
        *[("bool", text) for text in ["2", "yes"]],
        *[
            ("i32", text)
            for text in ["2147483648", "1.5", "1.00000000000000000001", "nan", "true", "0x", "--1", "1e"]
        ],
        *[("u32", text) for text in ["-1", "0x100000000", str(2**64 + 1)]],
        *[("f32", text) for text in ["3.5e38", "1,5", "1.5f", "a.npy"]],
        *[("i64", text) for text in [str(2**63), str(-(2**63) - 1)]],
        *[("u64", text) for text in ["-1", str(2**64), "2e19"]],
        *[("vec3", text) for text in ["1", "1,2", "1,2,3,", "1;2;3"]],
        ("f64", "1e309"),
        ("[f16; 1]", "65520"),
        ("[u8; 1]", "256"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(bridle, type, text):
    message = bridle.fails(*echo(bridle, type), f"p={text}")
    assert "`p`" in message
    assert f"`{text}`" in message


def test_a_record_param_is_set_by_its_fields(bridle):
    kernel = bridle.kernel(
        "o[i] = vec4(camera.eye, camera.lens.fov)",
        top="struct Lens { fov: f32 }\nstruct Camera { eye: vec3, lens: Lens }",
        camera="param(Camera, Camera { eye: vec3(1.0), lens: Lens { fov: 0.5 } })",
        o="output(vec4)",
    )
    call = ["run", kernel, "--shape", "1"]
    assert bridle.json(*call, "camera.lens.fov=0.9")["results"]["o"]["values"] == [1, 1, 1, 0.9]
    assert bridle.json(*call, "camera.eye=0,0,-4")["results"]["o"]["values"] == [0, 0, -4, 0.5]
    for wrong in ["camera=0,0,-4,1", "camera.fov=1"]:
        assert "camera.eye, camera.lens.fov" in bridle.fails(*call, wrong)
    assert "`x`" in bridle.fails(*call, "camera.eye=0,x,1")


def test_a_shape_may_have_three_axes_and_64_bits(bridle):
    kernel = bridle.kernel("n.add(1)", "z: i64, y: i64, x: i64", n="reduce(i32, sum)")
    assert bridle.json("check", kernel, "--shape", "3x1e10x7")["elements"] == 21 * 10**10


def test_a_shape_that_the_kernel_overrides_gets_a_warning(bridle):
    kernel = bridle.kernel("o[i] = i", top="domain(3)", o="output(i32)")
    assert bridle.json("run", kernel, "--shape", "3")["warnings"] == []
    [warning] = bridle.json("run", kernel, "--shape", "9")["warnings"]
    assert "--shape was not used" in warning


def test_modules_come_from_files(bridle):
    Path("one.txt").write_text("const N = 1")
    Path("two.txt").write_text("const N = 20")
    kernel = bridle.kernel("o[i] = one.N + two.N", top="use one\nuse my.two", o="output(i32)")
    modules = ["--module", "one=one.txt", "--module", "my.two=two.txt"]
    assert bridle.json("run", *modules, kernel, "--shape", "1")["results"]["o"]["values"] == [21]
    assert bridle.json("check", kernel, *modules)["missing"] == []


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1000", [1000]),
        ("1e3", [1000]),
        ("1.5e1x2", [15, 2]),
        ("0x10", [0, 10]),
        ("2X3x4", [2, 3, 4]),
        ("0", [0]),
    ],
)
def test_a_shape_is_read(bridle, text, shape):
    assert bridle.json("run", bridle.counter(), "--shape", text)["results"]["o"]["shape"] == shape


@pytest.mark.parametrize(
    ("option", "text"),
    [
        *[
            ("--shape", text)
            for text in ["", "-5", "1.5", "3x", "x3", "3,4", "1e19", "4294967296x4294967296"]
        ],
        *[("--budget", text) for text in ["-1", "0.5", "1e-1", "lots", "1e20", "1e99999", str(2**64)]],
        *[("--threads", text) for text in ["0", "-1", "two", str(2**32)]],
        *[("--emit-limit", text) for text in ["-1", "1.5", "MiB", "64M", "1e8TiB", "plenty"]],
    ],
)
def test_a_bad_number_is_refused(bridle, option, text):
    message = bridle.fails("run", bridle.counter(), option, text)
    assert option in message
    assert text in message


def test_a_budget_is_exact(bridle):
    call = ["run", bridle.counter(), "--shape", "1000", "--budget"]
    work = bridle.json(*call, str(2**64 - 1))["work"]
    assert bridle.json(*call, f"{work}000e-3")["work"] == work
    assert bridle.json(*call, f"{(work - 1) / 1000}e3", status="over_budget")["limit"] == work - 1
    assert bridle.json(*call, "0", status="over_budget")["limit"] == 0


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["a=a.npy", "gian=2"], "`gian`"),
        (["a=a.npy", "a=a.npy"], "`a` is given twice"),
        (["a=a.npy", "gain=1", "gain=2"], "`gain` is given twice"),
        (["a=a.npy", "o=o.npy"], "-o o=o.npy"),
        (["a=a.npy", "-o", "out=o.npy"], "`out`"),
        (["a=a.npy", "-o", "a=o.npy"], "`a`"),
        (["a=a.npy", "-o", "o=o.npy", "-o", "o=p.npy"], "`o` is given twice"),
        (["a=a.npy", "-o", "o.npy"], "`o.npy`"),
        (["a=a.npy", "-o", "o=o.jpg"], "`o.jpg`"),
        (["a.npy"], "`a.npy`"),
        (["a="], "`a=`"),
        (["gain=2"], "`a`"),
        (["a=a.npy", "--device", "tpu"], "tpu"),
        (["a=a.npy", "--device", "gpu:99"], "99"),
        (["a=a.npy", "--budgte", "5"], "--budgte"),
        (["a=a.npy", "--module", "m.bridle"], "--module NAME=FILE"),
        (["a=a.npy", "--module", "m=absent.bridle"], "`absent.bridle`"),
        (["a=a.npy", "--module", "m=k.bridle", "--module", "m=k.bridle"], "`m` is given twice"),
        (["a.x=a.npy"], "`a` has no fields"),
        (["a=a.npy", "--emit", "ir"], "--emit"),
        (["a=a.npy", "--budget", "5", "--budget", "6"], "--budget"),
    ],
)
def test_a_mistake_is_named(bridle, words, named):
    np.save("a.npy", np.ones(3, np.float32))
    kernel = bridle.kernel("o[i] = a[i] * gain", a="input(f32)", gain="param(f32, 1.0)", o="output(f32)")
    assert named in bridle.fails("run", kernel, *words)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([], "command"),
        (["rnu"], "`rnu`"),
        (["run"], "KERNEL"),
        (["run", "no.bridle"], "`no.bridle`"),
        (["run", "."], "`.`"),
    ],
)
def test_a_wrong_call_is_answered_in_both_forms(bridle, words, named):
    assert named in bridle.fails(*words)
    done = bridle.text(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr


def test_options_and_arguments_come_in_any_order(bridle):
    np.save("x=1, y.npy", np.arange(3, dtype=np.int32))
    bridle.json(
        "run", "--threads=1", "-o", "o=o p.npy", bridle.copier("i32"), "--device", "interp", "a=x=1, y.npy"
    )
    assert np.load("o p.npy").tolist() == [0, 1, 2]


def test_a_kernel_can_come_through_a_pipe(bridle):
    source = Path(bridle.counter()).read_bytes()
    assert bridle.json("run", "/dev/stdin", "--shape", "2", input=source)["results"]["o"]["values"] == [0, 1]


def test_a_shape_has_no_more_axes_than_a_file_can(bridle):
    assert "64 axes" in bridle.fails("run", bridle.counter(), "--shape", "x".join("1" * 65))
