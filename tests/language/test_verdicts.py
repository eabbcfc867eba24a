"""Faults and their facts, counted work, and which verdict wins."""

import numpy as np
import pytest
from checks import assert_says

DECLARATIONS = {
    "k": "input(i64)",
    "a": "input(vec3)",
    "row": "output(i32, 3)",
    "h": "scatter(i32, sum, 3, 2)",
    "f": "scatter(f32, sum, 3)",
    "o": "output(f32)",
}
BODY_LINE = len(DECLARATIONS) + 2


def indices(wrong):
    k = np.arange(3000) % 3
    k[[1234, 1235, 2999]] = wrong, -9, 9
    return k


@pytest.mark.parametrize(
    ("body", "wrong", "facts"),
    [
        ("o[i] = a[k[i]].x", 2**32, {"buffer": "a"}),
        ("o[i] = a[u64(k[i])].x", -1, {"buffer": "a", "index": 2**64 - 1}),
        ("o[i] = a[0][k[i]]", 3, {}),
        ("let t = [1, 2, i]; o[i] = t[k[i]]", -1, {"buffer": "t"}),
        ("let t = [[0; 3]; 90]; t[i % 89][k[i]] = 1; o[i] = t[0][0]", 3, {"buffer": "t[i % 89]"}),
        ("o[i] = TABLE[k[i]]", 2**32 + 1, {"buffer": "TABLE"}),
        ("let m = mat3(1.0); m[k[i]].x = 2", 3, {"buffer": "m"}),
        ("row[i, k[i]] = 1", 3, {"buffer": "row"}),
        ("o[i] = row[i, k[i]]", -1, {"buffer": "row"}),
        ("h[k[i], 1].add(1)", 2**32, {"buffer": "h", "axis": 0}),
        ("h[0, k[i] % 2 + k[i] / 3].add(1)", 6, {"buffer": "h", "axis": 1, "index": 2}),
        ("f[k[i]].add(1.0)", -(2**63), {"buffer": "f"}),
    ],
)
def test_the_lowest_element_out_of_bounds_is_named(bridle, body, wrong, facts):
    kernel = bridle.kernel(body, top="const TABLE = [1, 2, 3]", **DECLARATIONS)
    report = bridle.verdict("out_of_bounds", kernel, k=indices(wrong), a=np.ones((3, 3), "f4"))
    facts = {"element": 1234, "line": BODY_LINE, "index": wrong} | facts
    assert {name: report.get(name) for name in facts} == facts
    assert_says(report, ["1234", str(facts["index"])])


def test_a_constant_index_faults_only_where_it_is_reached(bridle):
    kernel = bridle.kernel("let t = [1, 2]\nif i == 70 { o[i] = t[2] }", o="output(i32)")
    assert not bridle.run(kernel, "--shape", "70")["o"].any()
    report = bridle.verdict("out_of_bounds", kernel, "--shape", "71")
    assert (report["element"], report["index"]) == (70, 2)


def test_a_value_is_checked_before_its_target(bridle):
    kernel = bridle.kernel("let t = [0; 2]\nlet u = [0; 2]\nt[i + 5] = u[i + 7]")
    assert bridle.verdict("out_of_bounds", kernel, "--shape", "9")["index"] == 7


def test_each_of_three_axes_is_checked_by_itself(bridle):
    kernel = bridle.kernel("o[z, y, x] = a[z, y + z / 2, x]", "z, y, x", a="input(u8)", o="output(u8)")
    report = bridle.verdict("out_of_bounds", kernel, a=np.zeros((4, 5, 6), "u1"))
    assert [report[fact] for fact in ["element", "axis", "index"]] == [2 * 30 + 4 * 6, 1, 5]


def test_a_faulty_access_reads_zero_and_writes_nothing(bridle):
    kernel = bridle.kernel(
        """let t = [1; 50]
        t[i + 50] = 7
        row[i, 2] = 7
        if t[i + 50] != 0 || t[49] != 1 || t[0] != 1 || row[i, 0] != 0 || row[i, -1] != 0 { e.add(1) }""",
        row="output(i32, 2)",
        e="emit(u8)",
    )
    bridle.verdict("out_of_bounds", kernel, "--shape", "100", "--emit-limit", "0")


def test_a_64_bit_loop_has_a_limit(bridle):
    kernel = bridle.kernel("for k in 0..n[i] limit 9 { t.add(k) }", n="input(i64)", t="reduce(i64, sum)")
    report = bridle.verdict("loop_limit", kernel, n=np.array([9, -(2**40), 2**32 + 1, 10]))
    assert (report["element"], report["limit"]) == (2, 9)


def test_the_budget_outranks_the_emit_limit_which_outranks_a_fault(bridle):
    kernel = bridle.kernel("e.add(i)\nif i == 0 { loop limit 1 { } }", e="emit(i32)")
    call = [kernel, "--shape", "300000"]
    work = bridle.verdict("loop_limit", *call)["work"]
    bridle.verdict("over_output", *call, "--emit-limit", "8")
    bridle.verdict("over_output", *call, "--emit-limit", "8", "--budget", str(work))
    bridle.verdict("over_budget", *call, "--emit-limit", "8", "--budget", str(work - 1))


def test_a_budget_is_exact_with_every_kind_of_result(bridle):
    kernel = bridle.kernel(
        "for k in 0..i % 4 { t.add(k); s.add(k); h[k].add(vec2(k)); e.add([k; 9]); row[i, k] = 1 }",
        t="reduce(i32, sum)",
        s="scan(i32, max)",
        h="scatter(vec2, sum, 1000)",
        e="emit([i32; 9])",
        row="output(u8, 50)",
    )
    work = bridle.json("run", kernel, "--shape", "999")["work"]
    assert work <= bridle.json("check", kernel, "--shape", "999")["worst_case"]
    assert bridle.run(kernel, "--shape", "999", "--budget", str(work)).report["work"] == work
    bridle.verdict("over_budget", kernel, "--shape", "999", "--budget", str(work - 1))


@pytest.mark.parametrize(
    ("body", "declared", "values"),
    [
        ("", "output(vec2, N)", 2 * 10),
        ("", "output([i32; N])", 10),
        ("", "scatter(vec3, sum, N)", 3),
        ("o.add([i; N])", "emit([i32; N])", 10),
        ("let t = [i; N]; t[i] = 0; o[i] = t[9 - i]", "output(i32)", 10),
    ],
)
def test_no_value_is_free(bridle, body, declared, values):
    def work(size):
        kernel = bridle.kernel(body, top=f"const N = {size}", o=declared)
        return bridle.json("run", kernel, "--shape", "10")["work"]

    assert work(1000) - work(100) >= 900 * values
