"""Large arrays lie in files, not in the program's own memory, and a file that fails it is an `io_error`."""

import json
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

MIB = 2**20
COLUMNS = 1000
ROWS = 2500  # 9.5 MiB of 32-bit values, which is past what stays in memory.
COPY = {"body": "o[i] = a[i]", "a": "input(i32)", "o": "output(i32)"}
RECORD = "struct P { x: i32, y: u8 }"


@pytest.fixture(autouse=True)
def _remove_big_files(bridle, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    yield
    for path in Path().glob("*"):
        os.remove(path)


def ramp(rows=ROWS):
    return np.arange(rows * COLUMNS, dtype=np.int32).reshape(rows, COLUMNS)


def records(values):
    return np.rec.fromarrays([values, values.astype(np.uint8)], [("x", "i4"), ("y", "u1")])


def private_peak(bridle, *words):
    """The most anonymous memory that a successful run is seen to hold."""
    peak = 0
    with subprocess.Popen([bridle.program, *words], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, 1024 * int(found[1]))
            time.sleep(0.002)
    assert process.returncode == 0
    return peak


# The kernel, the file that it is given for a ramp, and the result if there is a file of it.
CASES = {
    "output": (COPY, lambda a: a, lambda a: a),
    "inout": ({"body": "a[i] += 1", "a": "inout(i32)"}, lambda a: a.astype(">i4"), lambda a: a + 1),
    "scan": (
        {"body": "o.add(a[i] & 1)", "a": "input(i32)", "o": "scan(i32, sum)"},
        lambda a: a,
        lambda a: (a.astype(np.int64) + 1) // 2,
    ),
    "converted": (COPY, lambda a: np.asfortranarray(a).view(np.uint32), lambda a: a),
    "records": ({**COPY, "a": "input(P)", "o": "output(P)", "top": RECORD}, records, records),
    "printed": (COPY, lambda a: a, None),
}


@pytest.mark.parametrize(
    ("case", "device"), [*((case, "cpu") for case in CASES), ("output", "interp"), ("output", "gpu")]
)
def test_a_file_ten_times_as_large_takes_no_more_private_memory(bridle, case, device):
    kernel, given, wanted = CASES[case]
    call = ["run", bridle.kernel(**kernel), "a=a.npy", "--device", device, "--device-memory", "8MiB"]
    if wanted:
        call += ["-o", "o=o.npy" if "o" in kernel else "a=o.npy"]
    peaks = []
    for values in [ramp(), ramp(10 * ROWS)]:
        np.save("a.npy", given(values))
        peaks.append(private_peak(bridle, *call))
        if wanted:
            got, want = np.load("o.npy", mmap_mode="r"), wanted(values)
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            assert np.array_equal(got.view(np.uint8), want.view(np.uint8))
            os.remove("o.npy")
    assert peaks[1] < peaks[0] + 32 * MIB  # One copy would add 86 MiB.
    assert sorted(os.listdir()) == ["a.npy", "k.bridle"]


def test_large_results_go_to_every_kind_of_place(bridle):
    a = ramp()
    body = "p[i].x = i\np[i].y = i & 255\no[i] = i & 255\nq[i] = -i"
    kernel = bridle.kernel(body, top=RECORD, p="output(P)", o="output(i32)", q="output(i32)")
    outputs = ["-op=p.npy", "-op.x=x.npy", "-oo=o.png"]
    results = bridle.json("run", kernel, "--shape", f"{ROWS}x{COLUMNS}", *outputs)["results"]
    assert results["q"]["values"] == list(range(0, -1000, -1))
    assert np.array_equal(np.load("p.npy"), records(a))
    np.testing.assert_array_equal(np.load("x.npy"), a, strict=True)
    bridle.json("eval", "picture * 2", "picture=o.png", "-o", "twice.npy")
    np.testing.assert_array_equal(np.load("twice.npy"), 2 * (a & 255))


def test_a_large_inout_may_replace_its_own_file(bridle):
    np.save("a.npy", ramp())
    kernel = bridle.kernel("a[i] *= 2\nif i == stop { loop limit 1 { } }", a="inout(i32)", stop="param(i32)")
    call = ["run", kernel, "a=a.npy", "-o", "a=a.npy"]
    bridle.fails(*call, "stop=2e6", status="loop_limit")
    bridle.json(*call, "stop=-1")
    np.testing.assert_array_equal(np.load("a.npy"), 2 * ramp(), strict=True)


@pytest.mark.parametrize("order", "CF")
def test_the_first_value_that_does_not_fit_is_named(bridle, order):
    a = np.zeros((1500, 3000), np.float32, order)
    a[1400, 3], a[700, 2900] = 0.25, 0.5
    np.save("a.npy", a)
    report = bridle.json("run", bridle.copier("i32"), "a=a.npy", status="bad_input")
    assert report["index"] == 700 * 3000 + 2900
    assert f"0.5 at index {report['index']}," in report["message"]


def allow_small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, MIB))


def test_an_output_with_no_room_fails_before_the_run(bridle):
    Path("o.npy").write_text("precious")
    call = ["run", bridle.kernel("loop limit 1 { }", "i: i64", o="output(i32)"), "-o", "o=o.npy", "--shape"]
    assert "`o.npy`" in bridle.fails(*call, "1e7", status="io_error", preexec_fn=allow_small_files)
    disk = os.statvfs(".")
    assert "No space" in bridle.fails(*call, str(disk.f_blocks * disk.f_frsize), status="io_error")


def test_scratch_with_no_room_falls_back_to_memory(bridle):
    report = bridle.json("run", bridle.counter(), "--shape", "1e7", preexec_fn=allow_small_files)
    assert report["results"]["o"]["values"] == list(range(1000))


def test_rows_past_the_budget_need_no_room(bridle):
    kernel = bridle.kernel("", "i: i64", o="output(f32, 1000000)")
    bridle.fails("run", kernel, "--shape", "1e7", "--budget", "1e9", "-o", "o=o.npy", status="over_budget")


def start_slow_run(bridle):
    """Returns once a copy of a.npy that takes a second or so has its files mapped."""
    np.save("a.npy", ramp())
    body = "let x = a[i]\nfor k in 0..10000 { x = x * x + k }\no[i] = x"
    call = ["run", bridle.kernel(**COPY | {"body": body}), "a=a.npy", "-o", "o=o.npy", "--device", "cpu"]
    process = subprocess.Popen([bridle.program, *call, "--json"], stdout=subprocess.PIPE)
    while not re.search(rf"rw-s .*{re.escape(os.getcwd())}", Path(f"/proc/{process.pid}/maps").read_text()):
        assert process.poll() is None
    return process


@pytest.mark.parametrize("lost", [4, 5 * MIB])
def test_an_input_that_is_cut_short_during_the_run(bridle, lost):
    with start_slow_run(bridle) as process:
        os.truncate("a.npy", os.path.getsize("a.npy") - lost)
        report = json.loads(process.communicate(timeout=300)[0])
    assert (report["status"], process.returncode) == ("io_error", 1)
    assert "`a.npy`: it was cut short" in report["message"]
    assert sorted(os.listdir()) == ["a.npy", "k.bridle"]


def test_a_killed_run_leaves_the_files_as_they_were(bridle):
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system has no files without names")
    Path("o.npy").write_text("an earlier result")
    with start_slow_run(bridle) as process:
        process.kill()
    assert sorted(os.listdir()) == ["a.npy", "k.bridle", "o.npy"]
    assert Path("o.npy").read_text() == "an earlier result"
