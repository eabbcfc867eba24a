"""Origins, the ledger's limits, and what `check` says of them."""

from pathlib import Path

import numpy as np
import pytest

UNTRUSTED = ["ai", "store", "lan", "livecode"]


def spinner(bridle):
    """Its loop is at line 4, and its work is its worst case."""
    return bridle.kernel("for k in 0..n {\n  o[i] += 1\n}", n="param(i32, 10)", o="output(i32)")


@pytest.mark.parametrize("command", ["run", "check", "explain"])
@pytest.mark.parametrize("origin", UNTRUSTED)
def test_a_heavy_element_is_refused_for_a_stranger(bridle, command, origin):
    call = [command, spinner(bridle), "n=3e6", "--shape", "1"]
    report = bridle.json(*call, "--origin", origin, status="element_too_heavy")
    assert (report["limit"], report["line"]) == (2**21, 4)
    assert report["asked"] > 3e6


def test_the_host_is_the_default_and_is_trusted(bridle):
    call = ["run", spinner(bridle), "n=3e6", "--shape", "1", "--limit", "element_work=1"]
    for words in [[], ["--origin", "host"]]:
        assert bridle.json(*call, *words)["results"]["o"]["values"] == [3_000_000]


@pytest.mark.parametrize("command", ["run", "check", "explain"])
@pytest.mark.parametrize(
    ("limit", "figure", "status"),
    [
        ("element_work", "element_worst_case", "element_too_heavy"),
        ("untrusted_worst_case", "worst_case", "over_ceiling"),
        ("untrusted_job_memory", "bytes", "over_memory"),
        ("untrusted_memory", "bytes", "over_memory"),
        ("max_jobs", "jobs", "too_many_jobs"),
        ("max_untrusted_jobs", "jobs", "too_many_jobs"),
        ("max_in_flight", "worst_case", "device_busy"),
        ("max_untrusted_in_flight", "worst_case", "device_busy"),
    ],
)
def test_each_limit_admits_a_job_that_is_exactly_at_it(bridle, command, limit, figure, status):
    job = [spinner(bridle), "--shape", "100", "--origin", "ai"]
    asked = ({"jobs": 1} | bridle.json("check", *job))[figure]
    bridle.json(command, *job, "--limit", f"{limit}={asked}")
    report = bridle.json(command, *job, "--limit", f"{limit}={asked - 1}", status=status)
    assert (report["asked"], report["limit"]) == (asked, asked - 1)
    assert f"`{limit}`" in report["message"]


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        ([], None),
        (["--budget", "1e12"], 10**12),
        (["--origin", "ai"], 2**32),
        (["--origin", "ai", "--budget", "1e12"], 2**32),
        (["--origin", "ai", "--budget", "50"], 50),
        (["--origin", "ai", "--limit", "untrusted_job_work=2^6", "--limit", "max_jobs=1"], 64),
    ],
)
def test_a_strangers_budget_is_capped(bridle, words, limit):
    job = [spinner(bridle), "--shape", "100", *words]
    assert bridle.json("check", *job)["work_limit"] == limit
    if limit and limit < 100:
        assert bridle.json("run", *job, status="over_budget")["limit"] == limit


def test_a_memory_limit_takes_a_size(bridle):
    call = ["check", bridle.counter(), "--shape", "1e9", "--origin", "ai"]
    report = bridle.json(*call, status="over_memory")
    assert (report["limit"], report["bytes"]) == (2**30, 4 * 10**9)
    assert (
        bridle.json(*call, "--limit", "untrusted_job_memory=1.5GiB", status="over_memory")["limit"]
        == 3 * 2**29
    )
    bridle.json(*call, "--limit", "untrusted_job_memory=4GB")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--origin", "me"], "host, ai, store, lan or livecode, not `me`"),
        (["--origin", "ai", "--origin", "host"], "--origin"),
        (["--limit", "work=1"], "element_work, untrusted_worst_case"),
        (["--limit", "max_jobs"], "NAME=VALUE"),
        (["--limit", "max_jobs=1GiB"], "--limit max_jobs takes a whole number"),
        (["--limit", "element_work=-1"], "`-1`"),
        (["--limit", "element_work=2^64"], "`2^64`"),
        (["--limit", "untrusted_memory=lots"], "takes a size"),
        (["--limit", "max_jobs=1", "--limit", "max_jobs=2"], "given twice"),
    ],
)
def test_a_wrong_origin_or_limit_is_explained(bridle, words, cause):
    assert cause in bridle.fails("run", bridle.counter(), "--shape", "1", *words)


@pytest.mark.parametrize(("turns", "status"), [(1000, "ok"), (3_000_000, "element_too_heavy")])
def test_check_gives_the_cost_by_line_whatever_the_verdict(bridle, turns, status):
    call = ["check", spinner(bridle), f"n={turns}", "--shape", "5", "--origin", "ai"]
    report = bridle.json(*call, status=status)
    lines = {each["line"]: each for each in report["lines"]}
    assert sum(each["ops"] for each in lines.values()) == report["element_worst_case"]
    assert (lines[5]["source"], lines[5]["text"]) == ("k.bridle", "o[i] += 1")
    assert lines[5]["ops"] >= turns
    assert lines[5]["ops"] % turns == 0
    assert report["bytes"] == 20

    done = bridle.text(*call)
    [row] = [row.split() for row in done.stdout.splitlines() if row.endswith("o[i] += 1")]
    assert (row[0], row[2]) == (str(lines[5]["ops"]), "5")
    assert f"work limit: {2**32} ops\nmemory: 20 bytes\n" in done.stdout
    if status == "ok":
        assert (done.returncode, done.stderr) == (0, "")
        assert "verdict for the origin ai: admitted" in done.stdout
    else:
        assert done.returncode == 3
        assert "verdict for the origin ai: refused, element_too_heavy" in done.stdout
        assert report["message"] in done.stderr


def test_the_costs_of_a_module_have_its_lines(bridle):
    Path("m.bridle").write_bytes(b"// Squares.\r\nfn square(x) {\r\n\tx * x // \x1b[2J\r\n}\r\n")
    kernel = bridle.kernel("o[i] = maths.square(i)", top="use maths", o="output(i32)")
    report = bridle.json("check", kernel, "--module", "maths=m.bridle")
    [line] = [each for each in report["lines"] if each["source"] == "maths"]
    assert (line["line"], line["text"]) == (3, "x * x // ?[2J")


def test_check_does_not_admit_what_it_does_not_know(bridle):
    call = ["check", spinner(bridle), "--origin", "ai"]
    assert "not refused by what is known" in bridle.text(*call).stdout
    assert bridle.json(*call, "n=3e6", status="element_too_heavy")["worst_case"] is None


@pytest.mark.parametrize("command", ["run", "check", "explain"])
def test_a_refusal_outranks_a_devices_unsupported(bridle, command):
    call = [command, spinner(bridle), "n=3e6", "--shape", "1", "--device", "gpu", "--origin", "ai"]
    bridle.json(
        *call, status="element_too_heavy", env={"VK_ICD_FILENAMES": "none", "VK_DRIVER_FILES": "none"}
    )


@pytest.mark.parametrize("path", ["a.npy", "a.csv"])
def test_a_refusal_comes_before_any_input_is_converted(bridle, path):
    np.save("a.npy", [0.5, 1])
    Path("a.csv").write_text("0.5\n1\n")
    call = ["run", bridle.copier("i32"), f"a={path}", "-o", "o=o.npy", "--origin", "ai"]
    assert "0.5" in bridle.fails(*call)
    bridle.fails(*call, "--limit", "element_work=0", status="element_too_heavy")
    # The result's 8 bytes, and as many for the input's copy.
    assert bridle.json(*call, "--limit", "untrusted_job_memory=15", status="over_memory")["asked"] == 16
