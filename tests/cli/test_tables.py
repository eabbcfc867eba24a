"""A table gives the same values however it was saved, or a message that says where it is unclear."""

import csv
import io
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from runner import DTYPES, assert_same

ROWS = [
    ["id", "note", "price", "qty"],
    ["9007199254740993", "caf\xe9, to go; hot", "1.5", "4"],
    ["-2", 'a "b"\nc', "-0.25", "1200"],
    ["3", "", "", "0"],
    ["4", "price", "1234.125", "-7"],
]
WANT = {"id": [9007199254740993, -2, 3, 4], "price": [1.5, -0.25, "nan", 1234.125], "qty": [4, 1200, 0, -7]}


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def respelled(changes, **dialect):
    return saved([[changes.get(cell, cell) for cell in row] for row in ROWS], **dialect)


def write(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def copier(bridle, **types):
    declared = {name: f"input({type})" for name, type in types.items()}
    declared |= {f"{name}_": f"output({type})" for name, type in types.items()}
    return bridle.kernel("\n".join(f"{name}_[i] = {name}[i]" for name in types), **declared)


def read(bridle, content, *words, warns=False, **types):
    write(content)
    report = bridle.json("run", copier(bridle, **types), "--table", "t.csv", *words)
    assert bool(report["warnings"]) == warns
    return {name[:-1]: result["values"] for name, result in report["results"].items()}


def refusal(bridle, content, *words, **types):
    write(content)
    return bridle.json("run", copier(bridle, **types), "--table", "t.csv", *words, status="bad_input")


COMMAS = {"1.5": "1,5", "-0.25": "-0,25", "1234.125": "1234,125"}
FORMS = {
    "clean": saved(),
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "CRLF": saved(lineterminator="\r\n"),
    "CR": saved().replace("\n", "\r"),
    "CRCRLF": saved(lineterminator="\r\r\n"),
    "no last line end": saved().rstrip(),
    "Ctrl-Z": saved() + "\x1a",
    "Windows-1252": saved().encode("cp1252"),
    **{name: saved().encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]},
    "UTF-16BE with a mark": ("\ufeff" + saved(delimiter="\t")).encode("utf-16-be"),
    "Excel's hint": "sep=;\n" + saved(delimiter=";"),
    "decimal commas": respelled(COMMAS, delimiter=";"),
    "quoted decimal commas": respelled(COMMAS),
    "tabs and decimal commas": respelled(COMMAS, delimiter="\t"),
    "thousands": respelled({"1200": "1,200", "1234.125": "1,234.125"}),
    "German thousands": respelled(COMMAS | {"1200": "1.200", "1234.125": "1.234,125"}, delimiter=";"),
    "French thousands": respelled(COMMAS | {"1200": "1\xa0200"}, delimiter=";").encode("cp1252"),
    "Swiss thousands": respelled({"1200": "1'200"}),
    "whole floats": respelled({"4": "4.0", "1200": "1.2E+03", "9007199254740993": "9007199254740993.00"}),
    "signs": respelled({"4": "+4", "-7": "\u22127", "-0.25": "-.25"}),
    "blank rows": "\n \n" + saved([ROWS[0], [], *ROWS[1:3], [], *ROWS[3:], [""] * 4, []]),
    "a title": "Trades, as of 2024; all desks\nPrice\n\n" + saved(),
    "a padded title": saved([["Price", "", "", ""], ["Made:", "2024", "", ""], [""] * 4, *ROWS]),
    "a title with a quote": 'The 5" list\n' + saved(),
    "other headings": saved([[" ID", "Note", "Price\xa0", " qTy "], *ROWS[1:]]),
    "numpy's header": "# " + saved(),
    "spaces": 'id , price,  qty\n9007199254740993 , 1.5, 4\n-2,\t-0.25, "1200" \n3, ,0\n4, 1234.125 ,-7\n',
    "an index": saved([[k or "", *row] for k, row in enumerate(ROWS)]),
    "empty last columns": saved([[*row, "", ""] for row in ROWS]),
    "a separator after each row of values": saved([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "another order": saved([row[::-1] for row in ROWS]),
    **{f"null as {word}": respelled({"": word}) for word in ["NA", "#N/A", "null", "NaN"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_values(bridle, form):
    assert read(bridle, FORMS[form], id="i64", price="f64", qty="i32") == WANT


@pytest.mark.parametrize(
    ("content", "row", "column", "cause"),
    [
        ("a,b\n1,2\n\n3,x\n", 4, 2, "`x` is not a number"),
        ('n,a,b\n"two\nlines",1,2\n,3,$4\n', 3, 3, "`$4` is not a plain number"),
        ("a,b\n1,2\n3,4,5\n", 3, 3, "the row has 3 cells, and the header has 2"),
        ("a,b\n1,2\n3\n", 3, 2, "the row has 1 cell, and the header has 2"),
        ('a,b,n\n1,2,"open\n3,4,x\n', 2, 3, "never closed"),
        ('a,b,n\n1,2,"open\n3,4,"x"\n5,6,y\n', 2, 3, "never closed"),
        ("a,b\n,2\n", 2, 1, "--fill a=VALUE"),
        ("a,b\nNaN,2\n", 2, 1, "--fill a=VALUE"),
        ("a,b\n4.5,2\n", 2, 1, "`4.5` does not fit"),
        ("a,b\n128,2\n", 2, 1, "from -128 to 127"),
        ("a,b\n1,1e39\n", 2, 2, "`1e39` does not fit"),
        ('a,b\n1,2\n1,"1,234"\n', 3, 2, "--decimal"),
        ("a;b\n1;1.234\n", 2, 2, "--decimal"),
        ("a;b\n1;1,5\n2;2.5\n", 3, 2, "`2.5` has a decimal point, but `1,5` in row 2"),
        ("a;b\n1;1.2.2024\n", 2, 2, "not a plain number"),
        ("a;b\n1;1 23\n", 2, 2, "not a plain number"),
    ],
)
def test_what_is_unclear_has_its_row_column_and_cause(bridle, content, row, column, cause):
    report = refusal(bridle, content, a="i8", b="f32")
    assert (report["file"], report["row"], report["column"]) == ("t.csv", row, column)
    assert f"row {row}, column {column}" in report["message"]
    assert cause in report["message"]


@pytest.mark.parametrize(
    ("content", "words", "values"),
    [
        ("a;n\n1.234;x\n", ["--decimal", "point"], [1.234]),
        ("a;n\n1.234;x\n", ["--decimal", "comma"], [1234]),
        ("a;n\n1.234;x\n0.500;x\n", [], [1.234, 0.5]),
        ("a;n\n1.234;x\n2,5;x\n", [], [1234, 2.5]),
        ("a;n\n1,234;x\n", [], [1.234]),
        ("a,n\n1.234,x\n", [], [1.234]),
        ('a,n\n"1,234",x\n"1,000,000",x\n', [], [1234, 1e6]),
        ("a\n1,5\n2\n", [], [1.5, 2]),
        ("a,n;m\n1,x;y\n", ["--separator", "comma"], [1]),
    ],
)
def test_the_decimal_mark_comes_from_the_file_or_the_caller(bridle, content, words, values):
    assert read(bridle, content, *words, a="f64") == {"a": values}


def test_a_comma_in_a_heading_does_not_cut_the_decimals(bridle):
    content = "price, EUR;qty\n1,5;3\n"
    assert "`price, EUR`, `qty`" in refusal(bridle, content, price="f32")["message"]
    assert read(bridle, content, "--column", "price=Price, EUR", price="f32") == {"price": [1.5]}


@pytest.mark.parametrize("type", DTYPES)
def test_every_type_is_read_exactly(bridle, type):
    raw = np.random.default_rng(1).integers(0, 2 if type == "bool" else 256, 4000, np.uint8)
    values = raw.view(DTYPES[type])
    if values.dtype.kind == "f":
        values = values[~(np.abs(values) < np.finfo(values.dtype).tiny)]
    write("a\n" + "".join(f"{value!s}\n" for value in values))
    assert_same(bridle.run(bridle.copier(type), "a=t.csv", on=["interp"])["o"], values)


def test_a_float_is_rounded_once(bridle):
    past_the_tie = f"{Decimal(1 + 2**-24)}1"
    got = read(bridle, f"a\n{past_the_tie}\n+{past_the_tie}\n1e-60\n-inf\n", a="f32")
    assert got == {"a": [1.0000001, 1.0000001, 0, "-inf"]}


def test_nulls_take_the_fill_value(bridle):
    fills = ["--fill", "a=-1", "--fill", "b=0.5", "--fill", "c=true"]
    got = read(bridle, "a;b;c;n\n;;;x\n2;2,5;FALSE;x\nNA;nan;0;x\n", *fills, a="i32", b="f32", c="bool")
    assert got == {"a": [-1, 2, -1], "b": [0.5, 2.5, "nan"], "c": [True, False, False]}
    assert "--fill a takes" in refusal(bridle, "a\n1\n", "--fill", "a=0.5", a="i32")["message"]


@pytest.mark.parametrize("content", ["a\n1\n\n2\n", "a,b\n1,1\n,\n2,2\n"])
def test_a_blank_row_that_could_be_nulls_is_skipped_with_a_warning(bridle, content):
    assert read(bridle, content, a="f32", warns=True) == {"a": [1, 2]}
    assert "row 3" in bridle.text("run", "k.bridle", "--table", "t.csv").stderr
    assert read(bridle, 'a\n1\n""\n2\n', a="f32") == {"a": [1, "nan", 2]}


def test_a_row_of_totals_gets_a_warning(bridle):
    assert read(bridle, "n,a\nx,1\ny,2\nTotal:,3\n\n", a="i32", warns=True) == {"a": [1, 2, 3]}


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_a_decimal_becomes_the_nearest_float(bridle, type):
    random = np.random.default_rng(1)
    digits = [str(random.integers(10**length)) for length in random.integers(1, 19, 3000)]
    texts = [f"{text[:cut]}.{text[cut:]}" for text in digits for cut in [random.integers(len(text) + 1)]]
    # As near as 19 digits come to the middle between two floats.
    for low in (10 ** random.uniform(-3, 9, 3000)).astype(DTYPES[type]):
        middle = Decimal(float(low)) + Decimal(float(np.spacing(low))) / 2
        texts.append(f"{-Decimal(f'{middle:.18e}'):f}")
    texts += ["18446744073709551615", "18446744073709551617", "9007199254740993", "0." + "0" * 21 + "1"]
    write("a\n" + "\n".join(texts))
    for text, got in zip(texts, bridle.run(bridle.copier(type), "a=t.csv", on=["interp"])["o"], strict=True):
        around = [got, np.nextafter(got, np.inf), np.nextafter(got, -np.inf)]
        own, *others = (abs(Fraction(float(each)) - Fraction(text)) for each in around)
        assert own <= min(others), text


@pytest.mark.parametrize("text", [".", "-", "--1", "1-", "1..2", "1234567.1234567.1", "12:30", "1/2", "1\0"])
def test_what_is_nearly_a_number_is_refused(bridle, text):
    assert refusal(bridle, f"a,n\n0.5,x\n{text},x\n", a="f64")["row"] == 3


def test_long_rows_are_cut_as_python_cuts_them(bridle):
    random = np.random.default_rng(1)
    notes = ["".join(random.choice(list('ab ,"\r\n\xe9'), length)) for length in random.integers(0, 70, 1500)]
    rows = [[notes[k], k, "x" * (k % 70), notes[k + 500], -k, notes[k + 1000]] for k in range(500)]
    content = saved([["m", "a", "n", "o", "b", "p"], *rows], lineterminator="\r\n")
    assert read(bridle, content, a="i32", b="i32") == {"a": [*range(500)], "b": [*range(0, -500, -1)]}


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_long_table_is_the_same_on_any_threads(bridle, threads):
    rows = [f'{k};"two\nlines"' if k % 7 else f"{k};\n" for k in range(200_000)]
    rows[150_000] = "0,5;"
    write("a;n\n" + "\n".join(rows))
    want = np.arange(200_000.0)
    want[150_000] = 0.5
    assert_same(bridle.run(bridle.copier("f64"), "a=t.csv", on=[f"interp --threads {threads}"])["o"], want)

    content = "a\n" + "1\n" * 1_000_000 + "x\n" * 1_000_000
    assert refusal(bridle, content, "--threads", threads, a="u8")["row"] == 1_000_002


def test_codes_turn_words_into_numbers(bridle):
    codes = ["--codes", "side=BUY, SELL,NA,\xc9change"]
    content = "Side,n\nSELL,1\n buy,1\nNA,1\n\xe9change,1\n,1\n".encode("cp1252")
    assert read(bridle, content, *codes, "--fill", "side=SELL", side="u8") == {"side": [1, 0, 2, 3, 1]}
    assert read(bridle, "side\nm\nM\n", "--codes", "side=M,m", side="bool") == {"side": [True, False]}
    report = refusal(bridle, "side\nBUY\nHOLD\n", *codes, side="u8")
    assert report["row"] == 3
    assert "`HOLD` is none of the codes" in report["message"]


def test_a_column_is_picked_by_its_heading(bridle):
    content = "Trade Price,price,Gr\xf6\xdfe\n1,2,3\n".encode("cp1252")
    picks = ["--column", "price=trade  price", "--column", "size=GR\xd6\xdfE"]
    got = read(bridle, content, *picks, price="i32", size="i32", trade_price="i32")
    assert got == {"price": [1], "size": [3], "trade_price": [1]}


def test_a_separator_after_the_last_heading_makes_no_column(bridle):
    assert "no column" in refusal(bridle, "x,y,\n1,2\n3,4\n", "--column", "p=x,", p="vec2")["message"]


def test_the_exact_heading_wins_and_twins_are_refused(bridle):
    assert read(bridle, "X,x\n1,2\n", x="i32", X="i32") == {"x": [2], "X": [1]}
    assert "no column `X`" in refusal(bridle, "x,y\n1,2\n", x="i32", X="i32")["message"]
    assert "column 1 (`x`) or column 3 (`x`)" in refusal(bridle, "x,y,x\n1,2,3\n", x="i32")["message"]


@pytest.mark.parametrize(
    ("header", "words"),
    [("p.y,p.x", []), ("P_1,P_0", []), ("north,east", ["--column", "p=East,North"])],
)
def test_a_vector_takes_a_column_for_each_part(bridle, header, words):
    assert read(bridle, f"{header}\n1,2\n3,4\n", *words, p="vec2") == {"p": [2, 1, 4, 3]}


@pytest.mark.parametrize("words", [["--table", "t.csv"], ["p=t.csv"]])
def test_a_record_takes_a_column_for_each_field(bridle, words):
    write("p.pos.x,p.pos.y,Kind\n1,2,b\n")
    kernel = bridle.kernel("p[i].id += 1", top="struct P { pos: vec2, id: i32 }", p="inout(P)")
    results = bridle.json("run", kernel, *words, "--column", "id=kind", "--codes", "p.id=a,b")["results"]
    assert (results["p.pos"]["values"], results["p.id"]["values"]) == ([1, 2], [2])


def test_a_file_of_its_own_comes_before_the_table(bridle):
    np.save("b.npy", [7])
    assert read(bridle, "a,b\n1,2\n", "b=b.npy", a="i32", b="i32") == {"a": [1], "b": [7]}


@pytest.mark.parametrize(
    ("content", "want"),
    [
        ("1\n2\n3\n", [1, 2, 3]),
        ("NA\n2\n", [np.nan, 2]),
        (".x,\n1\n", [1]),
        (",.x\n0,7\n1,8\n", [7, 8]),
        ("height\n1,5\n2\n3\n", [1.5, 2, 3]),
        ("Survey\n\nheight\n1\n", [1]),
        (",height\n0,5\n1,6\n", [5, 6]),
        ("b,a\n1,2\n", [2]),
        ("a\n", []),
        ("1,2,3\n4,5,6\n", [[1, 2, 3], [4, 5, 6]]),
        ("Heights\n1,5;2\n3;4,5\n", [[1.5, 2], [3, 4.5]]),
        ("o.0,o.1\n1,2\n", [[1, 2]]),
    ],
)
def test_a_file_for_one_input_needs_no_matching_heading(bridle, content, want):
    write(content)
    results = bridle.run(bridle.copier("f64"), "a=t.csv", on=["interp"])
    assert_same(results["o"], np.array(want, float))
    assert results.report["warnings"] == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y\n1,2\n", "--column a=HEADING from `x`, `y`"),
        ("1x\n2\n", "row 1"),
        ("height\noops\n2\n", "row 2"),
        ("1,2,3\n4,5\n", "row 2"),
        ("height\n1,5\n2,5\n", "--decimal comma"),
        ("a.0,a.2\n1,2\n", "2 of the 3 parts"),
        (b"PK\3\4", "workbook"),
        (b"\x93NUMPY\1\0", "not text"),
        ("a\n1\n".encode("utf-16")[:-1], "cut short"),
        ("a\n" + "," * 2**19, "not a number"),
        ("a,b\n" + "1," * 2**20, "at most 2^20 columns"),
        ('a,b,"note\n1,2,x\n3,4,y\n', "never closed"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_file_that_cannot_be_one_input_is_refused(bridle, content, cause):
    write(content)
    assert cause in bridle.fails("run", bridle.copier("f64"), "a=t.csv")


def test_two_bare_columns_may_be_decimal_commas(bridle):
    write("1,5\n2,25\n")
    call = ["run", bridle.copier("f64"), "a=t.csv"]
    assert "--decimal comma" in bridle.json(*call)["warnings"][0]
    assert bridle.json(*call, "--decimal", "comma")["results"]["o"]["values"] == [1.5, 2.25]
    assert bridle.json(*call, "--separator", "comma")["warnings"] == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--column", "z=a"], "--column names `z`"),
        (["--codes", "z=a"], "--codes names `z`"),
        (["--fill", "z=1"], "--fill names `z`"),
        (["--column", "a=q"], "no column `q`"),
        (["--codes", "a=x,x"], "different words"),
        (["--decimal", "dot"], "point or comma"),
        (["a=other.csv"], "no input is left"),
    ],
)
def test_a_wrong_table_option_is_refused(bridle, words, cause):
    assert cause in refusal(bridle, "a\n1\n", *words, a="i32")["message"]


def test_check_counts_the_rows_and_says_which_inputs_are_missing(bridle):
    write("a\n1\n\nnot read\n")
    report = bridle.json("check", copier(bridle, a="i32", b="i32"), "--table", "t.csv")
    assert (report["elements"], report["missing"]) == (2, ["b"])


def test_damaged_tables_get_an_answer(bridle):
    random = np.random.default_rng(1)
    kernel = copier(bridle, price="f32", qty="i32")
    for _ in range(60):
        content = np.frombuffer(saved().encode(), np.uint8).copy()
        content[random.integers(0, len(content), 3)] = random.choice(list(b'",;\r\n\t .\0\xff'), 3)
        write(content[: random.integers(len(content) // 2, len(content))].tobytes())
        assert bridle.text("run", kernel, "--table", "t.csv").returncode in (0, 2)
