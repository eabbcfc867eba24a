"""What a stranger wrote stays text, wherever it is shown."""

import csv
import json
import os
import unicodedata
from pathlib import Path

import numpy as np
import pytest

# Each clears the screen, rings, erases or reverses what follows. The last two are not UTF-8.
DRIVERS = [b"\x1b[2J", b"\x07", b"\x7f", b"\xc2\x9b2J", b"\xe2\x80\xae", b"\x9b2J", b"\xe0\x80\x9b[2J"]


def assert_plain(shown):
    for character in shown.replace("\n", ""):
        assert unicodedata.category(character) != "Cc"
        assert unicodedata.bidirectional(character) != "RLO"


def calls_that_quote(word):
    text = os.fsdecode(word)
    Path("k.bridle").write_text("let a = input(f32); let o = output(f32); fn element(i) { o[i] = a[i] }")
    Path(f"{text}.bridle").write_text("fn element(i) { 1 + }")
    Path("mistake.bridle").write_bytes(b"fn element(i) { " + word + b" }")
    Path("cell.csv").write_bytes(b"a\n1\n" + word + b"\n")
    Path("heading.csv").write_bytes(word + b",b\n1,2\n")
    np.save("a.npy", np.zeros(1, np.float32))
    return [
        ["check", f"{text}.bridle"],
        ["check", "mistake.bridle"],
        ["run", "k.bridle", "a=cell.csv"],
        ["run", "k.bridle", "--table", "heading.csv"],
        ["run", "k.bridle", f"a={text}.npy"],
        ["run", "k.bridle", f"{text}=1"],
        ["run", "k.bridle", "a=a.npy", "-o", f"o={text}.npy"],
        ["eval", f"1 + {text}"],
    ]


@pytest.mark.parametrize("driver", DRIVERS)
def test_nothing_drives_the_terminal(bridle, driver):
    for call in calls_that_quote(b"front" + driver + b"back"):
        done = bridle.text(*call, encoding="utf-8")
        assert "front" in done.stdout + done.stderr, call
        assert_plain(done.stdout + done.stderr)
        report = bridle.text(*call, "--json", encoding="utf-8").stdout
        assert_plain(report)
        assert "status" in json.loads(report)


@pytest.mark.parametrize(
    "encoded", [b"\xed\xa0\x9b", b"\xf4\x90\x80\x9b"], ids=["surrogate", "past U+10FFFF"]
)
def test_what_encodes_no_character_is_not_shown(bridle, encoded):
    done = bridle.text("check", os.fsdecode(b"front" + encoded + b"back"), encoding="latin-1")
    assert f"front{'?' * len(encoded)}back" in done.stderr


def test_other_scripts_are_shown_as_they_are(bridle):
    name = "größe-長さ-😀.bridle"
    assert name in bridle.text("check", name, encoding="utf-8").stderr
    assert name in bridle.fails("check", name)


def test_no_cell_that_is_read_reaches_a_table_that_is_written(bridle):
    Path("in.csv").write_text("=1+1,@SUM(A1)\n=2+2,5\n+3,6\n")
    kernel = bridle.kernel("o[i] = a[i] + b[i]", a="input(i32)", b="input(i32)", o="output(i32)")
    columns = ["--column", "a==1+1", "--codes", "a==2+2,+3", "--column", "b=@SUM(A1)"]
    bridle.json("run", kernel, "--table", "in.csv", *columns, "-o", "o=out.csv")
    assert list(csv.reader(Path("out.csv").read_text().splitlines())) == [["o"], ["5"], ["7"]]
