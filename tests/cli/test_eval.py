"""`bridle eval` binds files and numbers to a formula's names. NumPy gives the expected values."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from runner import DEVICES, assert_same


def result(bridle, *words):
    answer = bridle.json("eval", *words)["results"]["result"]
    return answer["type"], answer["values"]


@pytest.mark.parametrize("device", DEVICES)
def test_arrays_broadcast_and_the_result_is_written(bridle, device):
    a, b = np.arange(6.0).reshape(2, 3), np.array([1.5, 2, -4], ">f8")
    np.save("a.npy", np.asfortranarray(a))
    np.save("b.npy", b)
    bridle.json("eval", "(a - b) * k", "a=a.npy", "b=b.npy", "k=0.1", "-o", "o.npy", "--device", device)
    assert_same(np.load("o.npy"), (a - b) * 0.1)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("9007199254740993", ("i64", [9007199254740993])),
        ("-2.5", ("f64", [-2.5])),
        ("1e3", ("f64", [1000.0])),
        ("inf", ("f64", ["inf"])),
        ("True", ("bool", [True])),
    ],
)
def test_a_number_has_the_type_of_its_spelling(bridle, text, want):
    assert result(bridle, "x", f"x={text}") == want


def test_a_number_that_would_change_is_refused(bridle):
    assert "whole number" in bridle.fails("eval", "x", f"x={2**63}")
    assert "too large" in bridle.fails("eval", "x", "x=1e999")


@pytest.mark.parametrize(
    "words", [["-offset * 2", "offset=1.5"], ["-3.0"], ["--threads", "1", "--", "-x - 1", "x=2.0"]]
)
def test_a_formula_may_start_with_a_minus(bridle, words):
    done = bridle.text("eval", *words)
    assert (done.returncode, done.stdout) == (0, "result: f64 = -3.0\n")


TABLE = "Trades\n\nId;Trade Price;Qty;Paid;Side;Gap\n9007199254740993;1,5;4;true;BUY;\n2;2;-1;FALSE;SELL;3\n"


@pytest.mark.parametrize(
    ("words", "want"),
    [
        (["id"], ("i64", [9007199254740993, 2])),
        (["paid"], ("bool", [True, False])),
        (["gap"], ("f64", ["nan", 3])),
        (["gap", "--fill", "gap=0"], ("i64", [0, 3])),
        (["sum(trade_price * qty * k)", "k=2"], ("f64", [8])),
        (
            ["where(side == 0, p, -p)", "--codes", "side=BUY,SELL", "--column", "p=Trade Price"],
            ("f64", [1.5, -2]),
        ),
        (["qty", "qty=0.5", "side=unused.csv", "--codes", "side=BUY,SELL"], ("f64", [0.5])),
    ],
)
def test_a_columns_values_decide_its_type(bridle, words, want):
    Path("t.csv").write_text(TABLE)
    assert result(bridle, *words, "--table", "t.csv") == want


@pytest.mark.parametrize(
    ("cells", "words", "want"),
    [
        ("9007199254740993\n4.0", [], ("i64", [9007199254740993, 4])),
        ("4.00\xa0\n-9007199254740993.0", [], ("i64", [4, -9007199254740993])),
        ("\xa09007199254740993\n4", [], ("i64", [9007199254740993, 4])),
        ("9 007 199 254 740 993\n1'200", [], ("i64", [9007199254740993, 1200])),
        ("9.007.199.254.740.993\n1.200", [], ("i64", [9007199254740993, 1200])),
        ("9007199254740993\nNA\n4.0", ["--fill", "id=1_000"], ("i64", [9007199254740993, 1000, 4])),
        ("3\n4.0", [], ("f64", [3, 4])),
        ("9007199254740994\n1e23\n0.5", [], ("f64", [9007199254740994, 1e23, 0.5])),
    ],
)
def test_a_column_keeps_its_long_integers(bridle, cells, words, want):
    Path("t.csv").write_text(f"id\n{cells}\n")
    report = bridle.json("eval", "id", "id=t.csv", *words)
    answer = report["results"]["result"]
    assert (answer["type"], answer["values"], report["warnings"]) == (*want, [])


@pytest.mark.parametrize("first", ["NA", "0.5", "1e3"])
def test_an_integer_that_a_float_column_rounds_gets_a_warning(bridle, first):
    Path("t.csv").write_text(f"id\n{first}\n9007199254740993\n")
    (warning,) = bridle.json("eval", "id", "id=t.csv")["warnings"]
    assert "row 3, column 1 (`id`): `9007199254740993` was rounded" in warning


@pytest.mark.parametrize("words", [["--column", "A=b"], ["--fill", "A=0"], ["--codes", "A=2,1"]])
@pytest.mark.parametrize("source", [["a=t.csv"], ["--table", "t.csv"]])
def test_an_option_for_a_mistyped_name_is_refused(bridle, words, source):
    Path("t.csv").write_text("a,b\n1,2\n")
    assert f"{words[0]} names `A`" in bridle.fails("eval", "a", *source, *words)


def test_a_result_goes_to_a_table_but_not_over_its_own(bridle):
    Path("t.csv").write_text("a,b\n1,2\n3,4\n")
    assert "would lose" in bridle.fails("eval", "a + b", "--table", "t.csv", "-o", "t.csv")
    bridle.json("eval", "a + b", "--table", "t.csv", "-o", "o.csv")
    assert Path("o.csv").read_text() == "result\n3\n7\n"


def test_pictures_go_in_and_out(bridle):
    bands = np.random.default_rng(1).integers(0, 256, (2, 5, 7), np.uint8)
    for name, band in zip(["a.png", "b.png"], bands, strict=True):
        Image.fromarray(band).save(name)
    bridle.json("eval", "(a + b) // 2", "a=a.png", "b=b.png", "-o", "o.png")
    with Image.open("o.png") as image:
        np.testing.assert_array_equal(image, bands.sum(0) // 2)
    assert "cannot hold the shape 7" in bridle.fails("eval", "sum(a, axis=0)", "a=a.png", "-o", "o.png")


def test_a_formula_sees_only_the_names_that_it_is_given(bridle):
    assert result(bridle, "red + 0.5", "red=1", "nir=never_opened.npy") == ("f64", [1.5])
    report = bridle.json("eval", "1 + redd", "red=1", status="bad_input")
    assert report["column"] == 5
    assert "`red`" in report["fix"]
    bridle.fails("eval", "__import__('os')", status="compile_error")


def test_a_formula_is_admitted_before_its_inputs_are_read(bridle):
    Path("a.csv").write_text("1\noops\n")
    call = ["eval", "sin(a)", "a=a.csv", "-o", "o.npy", "--origin", "ai"]
    report = bridle.json(*call, "--limit", "element_work=3", status="element_too_heavy")
    assert report.keys() == {"status", "message", "asked", "limit"}
    assert "`oops`" in bridle.fails(*call)


def test_a_limit_on_memory_may_be_a_power_of_two(bridle):
    call = ["eval", "x + 1", "x=1", "--shape", "1e9", "--origin", "ai"]
    assert bridle.json(*call, "--limit", "untrusted_job_memory=2^29", status="over_memory")["limit"] == 2**29


def test_the_limits_hold_for_a_formula(bridle):
    bridle.fails("eval", "x + 1", "x=1", "--shape", "1e9", "--origin", "ai", status="over_memory")
    bridle.fails("eval", "x + 1", "x=1", "--shape", "100", "--budget", "10", status="over_budget")
