"""A table that could be read in two ways is read in the right one, or gets a message."""

import pytest
from test_tables import read, refusal, write


@pytest.mark.parametrize(
    ("content", "qty"),
    [
        ("qty\tprice\n1.000\t3,50\n2.000\t4,25\n", [1000, 2000]),
        ("qty;price\n1,000;3.50\n25,000;4.25\n", [1000, 25000]),
        ("qty\tprice\n1.000\tNaN\n2.000\tNaN\n3\t-\n4\t4,25\n", [1000, 2000, 3, 4]),
        ("qty\tprice\n" + "1.000\t3\n" * 300 + "2\t4,25\n", [1000] * 300 + [2]),
        ("qty\tnote\n1.000\tsee\n2.000\t4,25\n3.000\tabove\n", [1, 2, 3]),
        ("qty;day\n1,000;1.2.2024\n", [1]),
        ('qty,n\n1.000,"1,200"\n', [1]),
        ("qty\tversion\n1.000\t1.5\n2,0\t1.6\n", [1000, 2]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_other_numeric_columns_settle_the_decimal_mark(bridle, content, qty):
    assert read(bridle, content, qty="i64") == {"qty": qty}
    assert bridle.json("eval", "qty", "qty=t.csv")["results"]["result"]["values"] == qty


@pytest.mark.parametrize("content", ["a\tqty\tb\n1,5\t1.000\t2.5\n", "a\tqty\n3,500\t1.000\n"])
def test_columns_that_leave_the_mark_in_doubt_ask_for_it(bridle, content):
    report = refusal(bridle, content, qty="i64")
    assert (report["row"], report["column"]) == (2, 2)
    assert "--decimal" in report["message"]
    assert read(bridle, content, "--decimal", "comma", qty="i64") == {"qty": [1000]}


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("qty,price\n1,2\n3,4\n\nSummary\nkind,qty,share\nall,4,1\n", 5),
        ("qty;price\n1;2\n\nkind,qty,share\nall,4,1\n", 4),
        ("qty\n1\n2\n\nkind,qty\nall,3\n", 5),
    ],
)
def test_a_second_table_does_not_hide_the_first(bridle, content, row):
    assert refusal(bridle, content, qty="i64")["row"] == row


@pytest.mark.parametrize("source", [["x=t.csv"], ["--table", "t.csv"]])
def test_a_cell_among_the_values_is_no_heading(bridle, source):
    write("label,amount\nu,1\nv,2\nx,3\n7,4\n8,5\n")
    assert "no column `x`" in bridle.fails("eval", "x", *source)


@pytest.mark.parametrize(
    "above", ["a,n\n1,2\n\n", "1,2\n3,4\n\n", "k,m,n\nu,1,2\n", "a\n1\n\n", "a,2024\n1,x\n\n"]
)
def test_values_above_the_header_get_a_warning(bridle, above):
    assert read(bridle, above + "a,b\n5,6\n", a="i32", b="i32", warns=True) == {"a": [5], "b": [6]}


@pytest.mark.parametrize("content", ["k,n\nx,3\n7,4\n", "k,n\nu,1\n\nx,3\n7,4\n"])
def test_a_header_that_could_be_a_row_of_values_gets_a_warning(bridle, content):
    assert read(bridle, content, x="i32", warns=True) == {"x": [7]}


@pytest.mark.parametrize(
    "title", ["Qty,,\n", "Qty\n", "Qty,by desk,\n", "Qty,,\nAll desks,,\n", "Report,Sales\nYear,2024\n\n"]
)
@pytest.mark.parametrize("last", ["2024", "share"])
def test_a_title_gives_way_to_the_header(bridle, title, last):
    assert read(bridle, f"{title}id,qty,{last}\n1,2,3\n", qty="i64") == {"qty": [2]}


@pytest.mark.parametrize(
    ("content", "row"), [("a\n\n2\n3\n", 2), ("a\n2\n3\n\n", 4), ("\n2\n3\n", 1), ("height\n\n2\n3\n", 2)]
)
def test_a_gap_at_either_end_of_one_column_gets_a_warning(bridle, content, row):
    write(content)
    report = bridle.json("eval", "a", "a=t.csv")
    assert report["results"]["result"]["values"] == [2, 3]
    assert f"from row {row} on" in report["warnings"][0]


@pytest.mark.parametrize("fill", ["1,250", "1,5"])
def test_a_fill_value_is_written_like_a_param(bridle, fill):
    content = "a;n\n2,5;x\n;x\n"
    assert "no comma" in refusal(bridle, content, "--fill", f"a={fill}", a="f64")["message"]
    assert "no comma" in bridle.fails("eval", "a", "a=t.csv", "--fill", f"a={fill}")
    assert read(bridle, content, "--fill", "a=1.250", a="f64") == {"a": [2.5, 1.25]}


def test_a_data_frames_numbered_header_is_not_taken_for_values(bridle):
    write(",0,1\n0,1.5,2\n1,3.5,4\n")
    assert "--column a=0,1" in bridle.fails("eval", "a", "a=t.csv")
    report = bridle.json("eval", "a", "a=t.csv", "--column", "a=0,1")
    assert (report["results"]["result"]["values"], report["warnings"]) == ([1.5, 2, 3.5, 4], [])


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        ("0,1\n1.5,2.0\n", [], "could be a header"),
        ("0,1,2\n3,4,5\n", [], None),
        ("1 200 300\n", [], "spaces between"),
        ("x y\n1 200\n4 500\n", [], "spaces between"),
        ("1 200 300\n", ["--separator", "tab"], None),
        ("1 200\n950\n", [], None),
        ("height\n1 200\n", [], None),
        ("1\xa0200\n", [], None),
    ],
)
def test_only_a_file_that_could_have_another_form_gets_a_warning(bridle, content, words, cause):
    write(content)
    warnings = bridle.json("eval", "a", "a=t.csv", *words)["warnings"]
    assert [cause in warning for warning in warnings] == ([True] if cause else [])
