"""Several kernels in one call, steps, and the plan."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pytest
from runner import DEVICES, ROOT, assert_same

KEYS = ["device", "fusion", "dispatch", "accuracy", "autotune", "provenance", "layout", "readback"]


def stage(name, source, value, type="i32"):
    Path(f"{name}.bridle").write_text(
        f"let {source} = input({type})\nlet {name} = output({type})\n"
        f"fn element(i) {{ {name}[i] = {value} }}\n"
    )
    return f"{name}.bridle"


@pytest.fixture
def call(bridle):
    np.save("a.npy", np.arange(5, dtype=np.int32))
    return [stage("b", "a", "a[i] * 2"), stage("c", "b", "b[i] + 1"), "a=a.npy"]


def values(report):
    return {name: result["values"] for name, result in report["results"].items()}


def test_stages_are_wired_by_name(bridle, call):
    report = bridle.json("run", *call)
    assert values(report) == {"c": [1, 3, 5, 7, 9]}
    assert (report["plan"]["fusion"]["choice"], report["plan"]["fusion"]["kernels"]) == ("fused", 1)
    assert bridle.json("check", *call)["worst_case"] == report["work"]
    assert {line["source"] for line in bridle.json("check", *call)["lines"]} == {"b.bridle", "c.bridle"}


def test_an_intermediate_is_kept_if_it_is_written(bridle, call):
    bridle.json("run", *call, "-o", "b=b.npy")
    assert_same(np.load("b.npy"), np.int32([0, 2, 4, 6, 8]))


def test_rows_cut_the_result(bridle, call):
    assert values(bridle.json("run", *call, "--rows", "1..3")) == {"c": [3, 5]}
    assert "has the shape 5" in bridle.fails("run", *call, "--rows", "1..6")
    assert "such as 100..200" in bridle.fails("run", *call, "--rows", "3")


def test_a_fault_names_its_file_stage_and_step(bridle, call):
    second = stage("c", "b", "b[i] + 0 * b[b[i] / 4]")
    report = bridle.json(
        "run", call[0], second, "a=a.npy", "--repeat", "9", "--feed", "c=a", status="out_of_bounds"
    )
    assert [report[key] for key in ("source", "stage", "step", "element", "index")] == [
        "c.bridle",
        2,
        3,
        3,
        6,
    ]


def test_explain_gives_every_choice_that_a_run_makes(bridle, call):
    plan = bridle.json("explain", *call, "--force", "fusion=isolated")["plan"]
    ran = bridle.json("run", *call, "--force", "fusion=isolated")["plan"]
    assert list(plan) == KEYS
    assert all(plan[key]["reason"] and plan[key]["choice"] == ran[key]["choice"] for key in KEYS)
    assert re.findall(r"^(\w+): \w+$", bridle.text("explain", *call).stdout, re.M) == KEYS
    assert bridle.json("explain", *call, "--emit", "ir")["code"].count("store") == 1
    assert "fused and isolated" in bridle.fails("run", *call, "--force", "fusion=no")


def test_provenance_and_the_trace(bridle, call):
    report = bridle.json("run", call[0], "a=a.npy", "--trace", "3")
    assert (
        report["plan"]["provenance"]["source_hash"]
        == hashlib.blake2b(Path(call[0]).read_bytes(), digest_size=32).hexdigest()
    )
    assert ("mul", "6", 3) in [
        (step["operation"], step["value"], step["line"]) for step in report["trace"]["steps"]
    ]
    assert re.search(
        r"b.bridle:3 +mul +6\n(.*\n)*.*c.bridle:3 +add +7\n", bridle.text("run", *call, "--trace", "3").stdout
    )


@pytest.mark.parametrize("device", DEVICES)
def test_a_glider_is_back_after_64_steps(bridle, device):
    cells = np.zeros((16, 16), np.uint8)
    cells[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = 1
    np.save("cells.npy", cells)
    life = [
        "run",
        ROOT / "examples/life.bridle",
        "cells=cells.npy",
        "--feed",
        "next=cells",
        "-o",
        "next=end.npy",
    ]
    for steps, moved in (4, 1), (64, 0):
        bridle.json(*life, "--repeat", str(steps), "--device", device)
        assert_same(np.load("end.npy"), np.roll(cells, (moved, moved), (0, 1)))


def test_ten_thousand_steps_of_heat_flow_agree(bridle):
    plate = np.random.default_rng(1).random((24, 24))
    results = bridle.run(
        ROOT / "examples/heat.bridle", "--repeat", "10000", "--feed", "next=plate", plate=plate, rate=0.01
    )
    for _ in range(10_000):
        wide = np.pad(plate, 1, "edge")
        plate = plate + 0.01 * (
            wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:] - 4.0 * plate
        )
    assert_same(results["next"], plate)
