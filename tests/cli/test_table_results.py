"""Results as the headed columns of a CSV or TSV file."""

import csv
from pathlib import Path

import numpy as np
import pytest
from runner import DTYPES, assert_same


@pytest.mark.parametrize(("path", "separator"), [("o.csv", ","), ("o.TSV", "\t")])
def test_results_that_name_one_file_are_its_columns(bridle, path, separator):
    kernel = bridle.kernel(
        "n[i] = i\npos[i] = vec2(0.1, 1e-10) * f32(i)\np[i].odd = i == 1\np[i].m[4] = 7",
        top="struct P { odd: bool, m: [u8; 5] }",
        n="output(i64)",
        pos="output(vec2)",
        p="output(P)",
    )
    report = bridle.json("run", kernel, "--shape", "2", f"-opos={path}", f"-on=./{path}", f"-op={path}")
    assert Path(path).read_text() == (
        "pos.x,pos.y,n,p.odd,p.m.0,p.m.1,p.m.2,p.m.3,p.m.4\n"
        "0.0,0.0,0,false,0,0,0,0,7\n"
        "0.1,1e-10,1,true,0,0,0,0,7\n"
    ).replace(",", separator)
    assert all("file" in result for result in report["results"].values())


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
def test_floats_have_numpys_shortest_digits(bridle, type):
    values = np.random.default_rng(1).integers(0, 256, 8000, np.uint8).view(DTYPES[type])
    values = values[np.isfinite(values) & (np.abs(values) >= np.finfo(values.dtype).tiny)]
    np.save("a.npy", values)
    bridle.json("run", bridle.copier(type), "a=a.npy", "-o", "o=o.csv")
    with open("o.csv") as file:
        assert [float(row["o"]) for row in csv.DictReader(file)] == [float(str(value)) for value in values]


@pytest.mark.parametrize(
    ("type", "array"),
    [
        ("f32", np.array([np.nan, -0.0, np.inf, 1.234], np.float32)),
        ("u64", np.array([2**64 - 1], np.uint64)),
        ("bool", np.array([[True], [False]])),
        ("i32", np.arange(24, dtype=np.int32).reshape(2, 12)),
        ("vec3", np.arange(24, dtype=np.float32).reshape(2, 4, 3)),
        ("i32", np.zeros((0, 3), np.int32)),
        ("i32", np.arange(100_000, dtype=np.int32)),
    ],
)
def test_what_is_written_reads_back(bridle, type, array):
    np.save("a.npy", array)
    bridle.json("run", bridle.copier(type), "a=a.npy", "-o", "o=o.csv")
    assert_same(bridle.run("k.bridle", "a=o.csv", on=["interp"])["o"], array)


def test_single_values_make_one_row(bridle):
    kernel = bridle.kernel("n.add(i)\nv.add(vec2(1.0, 2.0))", n="reduce(i32, sum)", v="reduce(vec2, sum)")
    bridle.json("run", kernel, "--shape", "4", "-o", "n=o.csv", "-o", "v=o.csv")
    assert Path("o.csv").read_text() == "n,v.x,v.y\n6,4.0,8.0\n"


def test_unequal_lengths_are_refused_before_the_run_if_they_are_known(bridle):
    call = ["--shape", "3", "-o", "a=o.csv", "-o", "b=o.csv"]
    kernel = bridle.kernel("loop limit 1 { }", a="output(i32)", b="scatter(i32, sum, 2)")
    assert "lengths are 3 and 2" in bridle.fails("run", kernel, *call)
    kernel = bridle.kernel("if i > 0 { b.add(i) }", a="output(i32)", b="emit(i32)")
    assert "lengths are 3 and 2" in bridle.fails("run", kernel, *call)


def test_a_result_with_no_column_is_refused(bridle):
    assert "shape 3x0" in bridle.fails("run", bridle.counter(), "--shape", "3x0", "-o", "o=o.csv")


def test_a_field_is_not_written_twice(bridle):
    kernel = bridle.kernel("", top="struct P { a: i32, b: i32 }", p="output(P)")
    assert "both" in bridle.fails("run", kernel, "--shape", "1", "-o", "p=o.csv", "-o", "p.a=o.csv")


def test_a_table_is_replaced_only_if_no_column_is_lost(bridle):
    Path("t.csv").write_text("A,b\n1,2\n")
    kernel = bridle.kernel("a[i] += b[i]", a="inout(i32)", b="inout(i32)")
    assert "lose its column `b`" in bridle.fails("run", kernel, "--table", "t.csv", "-o", "a=t.csv")
    bridle.json("run", kernel, "--table", "t.csv", "-o", "a=t.csv", "-o", "b=t.csv")
    assert Path("t.csv").read_text() == "a,b\n3,2\n"
    Path("t.csv").write_text("height\n5\n")
    bridle.json("run", bridle.copier("i32"), "a=t.csv", "-o", "o=t.csv")
    assert Path("t.csv").read_text() == "o\n5\n"


@pytest.mark.parametrize(
    ("content", "lost"),
    [
        ("qty,qty_1,qty_2\n1,2,3\n", "column `qty_1`"),
        ("qty,qty.x\n1,2\n", "column `qty.x`"),
        ("QTY,qty\n1,2\n", "column `QTY`"),
        (",qty\nalice,2\n", "column 1, which has no heading"),
        ("qty,\n1,\n2,late\n", "column 2, which has no heading"),
        ("5,6\n7,8\nqty\n1\n", "rows above"),
    ],
)
@pytest.mark.parametrize("source", [["--table", "t.csv"], ["qty=t.csv"]])
def test_a_column_with_a_like_heading_or_none_is_not_lost(bridle, content, lost, source):
    Path("t.csv").write_text(content)
    kernel = bridle.kernel("qty[i] += 1", qty="inout(i64)")
    assert lost in bridle.fails("run", kernel, *source, "-o", "qty=t.csv")
    assert Path("t.csv").read_text() == content


def test_a_result_replaces_the_columns_that_it_would_be_read_from(bridle):
    kernel = bridle.kernel("p[i] *= 2.0\nn[i] = 7", p="inout(vec2)", n="output(i32)")
    call = ["run", kernel, "--table", "t.csv", "-o", "p=t.csv", "-o", "n=t.csv"]
    Path("t.csv").write_text("P_x,P_y,N,\n1,2,0,\n")
    bridle.json(*call)
    assert Path("t.csv").read_text() == "p.x,p.y,n\n2.0,4.0,7\n"
    Path("t.csv").write_text("p.x,p.y,n.0,n.1\n1,2,3,4\n")
    assert "column `n.0`" in bridle.fails(*call)
