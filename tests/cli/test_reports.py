"""What `run`, `check` and `explain` say, to programs and to people."""

import json
import os
import re

import numpy as np
import pytest


def test_a_run_reports_what_it_did(bridle):
    report = bridle.json("run", bridle.counter(), "--shape", "4x5", "--device", "interp")
    assert (report["elements"], report["device"]) == (20, "interp")
    assert report["work"] >= 20
    assert sum(batch["elements"] for batch in report["batches"]) == 20
    assert report["plan"]["device"].keys() >= {"choice", "reason", "worst_case"}
    assert report["seconds"].keys() == {
        "read",
        "open",
        "compile",
        "upload",
        "run",
        "device",
        "download",
        "write",
    }


def test_floats_are_printed_in_their_shortest_exact_form(bridle):
    texts = ["0.1", "1.0", "-0.0", "16777216.0", "3.4028235e+38", "1e-10", "0.33333334", "inf", "-inf", "nan"]
    np.save("a.npy", np.array(texts, np.float32))
    call = ["run", bridle.copier("f32"), "a=a.npy"]
    assert bridle.text(*call).stdout == f"o: f32 10\n[{', '.join(texts)}]\n"
    assert json.loads(bridle.text(*call, "--json").stdout, parse_float=str)["results"]["o"]["values"] == texts
    assert bridle.json(*call)["results"]["o"]["values"][6:] == [0.33333334, "inf", "-inf", "nan"]


def test_any_float_in_a_report_has_numpys_digits(bridle):
    values = np.random.default_rng(1).integers(0x00800000, 0x7F800000, 1000, np.uint32).view(np.float32)
    np.save("a.npy", values)
    result = bridle.json("run", bridle.copier("f32"), "a=a.npy")["results"]["o"]
    assert result["values"] == [float(str(value)) for value in values]
    assert not result["abridged"]


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.array([[True, False], [False, True]]), "o: bool 2x2\n[[true, false],\n [false, true]]\n"),
        (np.array(True), "o: bool = true\n"),
        (np.zeros((2, 0), bool), "o: bool 2x0\n[]\n"),
    ],
)
def test_a_short_result_is_printed_whole(bridle, array, text):
    np.save("a.npy", array)
    assert bridle.text("run", bridle.copier("bool"), "a=a.npy").stdout == text
    values = bridle.json("run", "k.bridle", "a=a.npy")["results"]["o"]["values"]
    assert repr(values) == repr(array.ravel().tolist())


def test_a_long_result_is_abridged(bridle):
    call = ["run", bridle.counter(), "--shape", "2x1000"]
    assert bridle.text(*call).stdout.splitlines()[1:] == [
        "[[0, 1, 2, ..., 997, 998, 999],",
        " [1000, 1001, 1002, ..., 1997, 1998, 1999]]",
    ]
    result = bridle.json(*call)["results"]["o"]
    assert (result["values"], result["abridged"]) == (list(range(1000)), True)


def test_a_compile_error_has_its_place(bridle):
    kernel = bridle.kernel("o[i] = nothing", o="output(i32)")
    report = bridle.json("check", kernel, status="compile_error")
    assert (report["source"], report["line"], report["column"]) == ("k.bridle", 3, 8)
    done = bridle.text("check", kernel)
    assert (done.returncode, done.stdout) == (2, "")
    assert all(part in done.stderr for part in ["k.bridle:3:8", report["message"], "o[i] = nothing", "^"])


def test_a_fault_has_its_facts(bridle):
    np.save("a.npy", np.array([0, 1, -4, 9]))
    kernel = bridle.kernel("o[i] = a[a[i]]", a="input(i32)", o="output(i32)")
    report = bridle.json("run", kernel, "a=a.npy", status="out_of_bounds")
    assert [report[fact] for fact in ["element", "line", "buffer", "index"]] == [2, 4, "a", -4]


def test_a_report_is_json_whatever_bytes_it_quotes(bridle):
    assert '`caf\ufffd"\\.bridle`' in bridle.fails("run", b'caf\xe9"\\.bridle')
    report = bridle.json("run", bridle.counter(), "--shape", "1", "-o", b"o=\xff.npy")
    assert report["results"]["o"]["file"] == "\ufffd.npy"
    assert os.path.exists(b"\xff.npy")


def test_check_says_what_it_lacks(bridle):
    kernel = bridle.kernel("for k in 0..n { o[i] += a[i] }", a="input(i32)", n="param(i32)", o="output(i32)")
    report = bridle.json("check", kernel)
    assert [report[key] for key in ["elements", "element_worst_case", "worst_case"]] == [None] * 3
    assert report["missing"] == ["a", "n"]
    assert "a run still needs: a, n" in bridle.text("check", kernel).stdout

    report = bridle.json("check", kernel, "n=5")
    assert report["element_worst_case"] > 5
    assert (report["worst_case"], report["missing"]) == (None, ["a"])


def test_check_gives_the_work_of_a_kernel_without_branches_and_writes_nothing(bridle):
    np.save("a.npy", np.arange(10))
    call = [bridle.copier("i32"), "a=a.npy", "-o", "o=o.npy"]
    report = bridle.json("check", *call)
    assert not os.path.exists("o.npy")
    assert (report["elements"], report["missing"]) == (10, [])
    assert report["worst_case"] == 10 * report["element_worst_case"] == bridle.json("run", *call)["work"]
    assert f"worst case of the job: {report['worst_case']} ops" in bridle.text("check", *call).stdout


def test_check_lists_the_loops_with_the_default_limit(bridle):
    body = "while o[i] < i limit 9 { o[i] += 1 }\nfor k in 0..4 { o[i] += k }\n  while o[i] > 0 { o[i] -= 1 }"
    kernel = bridle.kernel(body, o="output(i32)")
    assert bridle.json("check", kernel)["default_limits"] == [{"line": 5, "column": 3, "limit": 1024}]
    assert "line 5, column 3 has the default limit of 1024" in bridle.text("check", kernel).stdout


def test_check_knows_the_devices(bridle):
    assert "tpu" in bridle.fails("check", bridle.counter(), "--device", "tpu")


def test_explain_gives_the_plan_that_run_follows(bridle):
    call = [bridle.counter(), "--shape", "100"]
    plan = bridle.json("explain", *call)["plan"]
    assert plan == bridle.json("run", *call)["plan"]
    assert plan["device"]["reason"] in bridle.text("explain", *call).stdout


@pytest.mark.parametrize(
    ("stage", "pattern"),
    [("ir", "store"), ("llvm", r"(?m)^define "), ("asm", r"\bretq?\b"), ("spirv", "OpEntryPoint")],
)
def test_explain_prints_a_stage(bridle, stage, pattern):
    call = ["explain", bridle.counter(), "--emit", stage]
    code = bridle.json(*call)["code"]
    assert re.search(pattern, code)
    assert bridle.text(*call).stdout.strip() == code.strip()


def test_explain_refuses_an_unknown_stage(bridle):
    assert "`ptx`" in bridle.fails("explain", bridle.counter(), "--emit", "ptx")


def test_version_and_help(bridle):
    version = re.search(r"project\(Bridle VERSION (\S+)", (bridle.root / "CMakeLists.txt").read_text())[1]
    assert bridle.text("--version").stdout.strip() == bridle.json("--version")["version"] == version
    assert all(command in bridle.json("--help")["help"] for command in ["run", "check", "explain", "devices"])
    done = bridle.text("run", "--help")
    assert done.returncode == 0
    assert "--budget" in done.stdout


@pytest.mark.parametrize("command", ["run", "check", "explain", "eval", "devices"])
def test_help_has_an_example_of_each_command(bridle, command):
    for words in [[], [command]]:
        assert f"\n  bridle {command} " in bridle.text(*words, "--help").stdout
