"""The options for GPUs, and what the replies and the timeline say of batches."""

import itertools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

MIB = 2**20
ELEMENTS = 3_000_000
PHASES = ["pack", "wait", "upload", "compute", "download", "merge"]


def in_batches(bridle, device="gpu"):
    """12 MB of results, with room for 4 MiB."""
    return ["run", bridle.counter(), "--shape", str(ELEMENTS), "--device", device, "--device-memory", "4MiB"]


@pytest.mark.parametrize("device", ["gpu", "gpu:all"])
def test_batches_cover_the_job_within_the_budget(bridle, device):
    batches = bridle.json(*in_batches(bridle, device), "-o", "o=o.npy")["batches"]
    assert np.array_equal(np.load("o.npy"), np.arange(ELEMENTS))
    ends = list(itertools.accumulate(batch["elements"] for batch in batches))
    assert [batch["first"] for batch in batches] + [ELEMENTS] == [0, *ends]
    for batch in batches:
        assert list(batch) == ["first", "elements", "bytes", "device", "stage", "start", "seconds"]
        assert list(batch["seconds"]) == PHASES
        assert 4 * batch["elements"] <= batch["bytes"] <= 4 * MIB
        assert batch["device"].startswith("gpu:")
        assert min(batch["start"], *batch["seconds"].values()) >= 0


def test_the_text_sums_up_the_batches(bridle):
    summary = bridle.text(*in_batches(bridle)).stderr
    assert re.search(r"\n  gpu:0: \d+ batches of up to [\d.]+ [KM]iB, .*compute [\d.]+ ms", summary)
    assert "batch" not in bridle.text("run", bridle.counter(), "--shape", "3").stderr


def test_every_command_takes_a_memory_budget(bridle):
    budget = ["--device-memory", "64MiB"]
    assert bridle.json("devices", *budget)["devices"][2]["memory_budget"] == 64 * MIB
    assert "a budget of 64 MiB" in bridle.text("devices", *budget).stdout
    plan = bridle.json("explain", bridle.counter(), "--device", "gpu", *budget)["plan"]
    assert plan["device"]["choice"] == "gpu:0"
    np.save("a.npy", np.ones(ELEMENTS, np.int32))
    report = bridle.json("eval", "sum(a)", "a=a.npy", "--device", "gpu", "--device-memory", "4MiB")
    assert report["results"]["result"]["values"] == [ELEMENTS]
    assert len(report["batches"]) >= 3


def test_a_job_that_a_gpu_declines_can_fall_back(bridle):
    np.save("a.npy", np.arange(ELEMENTS, dtype=np.int32)[::-1])
    kernel = bridle.kernel("o[i] = a[a[i]]", a="input(i32)", o="output(i32)")
    call = ["run", kernel, "a=a.npy", "--device", "gpu", "--device-memory", "4MiB"]
    assert "`a`" in bridle.fails(*call, status="unsupported")
    report = bridle.json(*call, "--fallback")
    assert report["results"]["o"]["values"] == list(range(1000))
    assert report["device"] == "cpu"
    assert f"warning: {report['warnings'][0]}\n" in bridle.text(*call, "--fallback").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--device-memory", "lots"], "--device-memory takes a size"),
        (["--device-memory", "0"], "above 0"),
        (["--fallback=no"], "fallback"),
        (["--fallback", "--fallback"], "twice"),
        (["--device", "gpu:0,0"], "0"),
        (["--device", "gpu:0,99"], "99"),
        (["--device", "gpu:0,"], "gpu:0,"),
        (["--timeline", ""], "--timeline"),
        (["--timeline", "missing/t.json"], "cannot write `missing/t.json`"),
        (["--timeline", "./o.npy", "-o", "o=o.npy"], "both be written"),
        (["--timeline", "k.bridle"], "written over `k.bridle`"),
    ],
)
def test_a_wrong_option_is_refused(bridle, words, said):
    assert said in bridle.fails("run", bridle.counter(), "--shape", "3", *words)


def read_timeline():
    """The slices of each track, in a list for each process's name."""
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    tracks = {}
    for event in events:
        if event["ph"] == "X":
            tracks.setdefault(names[event["pid"]], {}).setdefault(event["tid"], []).append(event)
    return {name: list(own.values()) for name, own in tracks.items()}


def end_of(event):
    return event["ts"] + event["dur"]


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_the_timeline_nests_phases_in_batches(bridle, device):
    report = bridle.json(*in_batches(bridle, device), "--timeline", "t.json")
    processes = read_timeline()
    assert list(processes) == ["bridle k.bridle", report["device"]]
    [job] = processes["bridle k.bridle"]
    assert {"check", "read", "compile", "run"} <= {event["name"] for event in job}
    assert all(end_of(before) == after["ts"] for before, after in itertools.pairwise(job))

    unseen = {batch["first"]: batch for batch in report["batches"]}
    for track in processes[report["device"]]:
        free_from = 0
        for event in track:
            if event["name"] == "batch":
                batch = unseen.pop(event["args"]["first"])
                assert event["args"] == {key: batch[key] for key in ["first", "elements", "bytes"]}
                assert event["ts"] >= free_from
                assert event["dur"] == pytest.approx(1e6 * sum(batch["seconds"].values()), abs=2)
                cursor, free_from = event["ts"], end_of(event)
            else:
                assert event["ts"] == cursor
                assert event["dur"] == pytest.approx(1e6 * batch["seconds"][event["name"]], abs=2)
                cursor = end_of(event)
                assert cursor <= free_from
    assert not unseen


def test_the_timeline_escapes_the_kernel_s_name(bridle):
    name = b'"a\\b"\n\xff.bridle'
    os.rename(bridle.counter(), name)
    bridle.json("run", name, "--shape", "3", "--timeline", "t.json")
    assert 'bridle "a\\b"\n\ufffd.bridle' in read_timeline()


def test_only_a_run_that_succeeds_writes_a_timeline(bridle):
    Path("t.json").write_text("precious")
    call = [bridle.counter(), "--shape", "3", "--timeline", "t.json"]
    bridle.fails("run", *call, "--budget", "1", status="over_budget")
    bridle.json("check", *call)
    assert Path("t.json").read_text() == "precious"
