"""What a wrong or hostile formula gets."""

import random

import numpy as np
import pytest
from beside import FormulaError, assert_same, driver, interpret, refusal

VALUES = {"a": np.ones(3), "n": np.arange(3), "wide": np.ones((2, 4)), "speed": 1.0}


@pytest.mark.parametrize(
    ("formula", "carets", "words"),
    [
        ("", "^", "the formula is empty"),
        ("a +", "   ^", "ends where a value is needed"),
        ("2 * (a + 1", "    ^", "never closed"),
        ("a + 1)", "     ^", "an operator is needed here, not `)`"),
        ("2a", "^^", "a product needs its `*`"),
        ("1e+", "^^", "is not a number"),
        ("0x", "^^", "is not a number"),
        ("1__0", "^^^^", "is not a number"),
        ("a + 010", "    ^^^", "cannot start with 0"),
        ("a * 2j", "    ^^", "no complex numbers"),
        ("a = 1", "  ^", "a comparison is `==`"),
        ("0 < a < 1", "      ^", "cannot be chained"),
        ("a > 0 & a < 1", "          ^", "`&` and `|` bind tighter"),
        ("a > 0 and n", "      ^^^", "write `&`"),
        ("not a", "^^^", "write `~`"),
        ("a && n", "  ^^", "write `&`"),
        ("a if n else 0", "  ^^", "where(condition, a, b)"),
        ("a ^ 2", "  ^", "a power is `**`"),
        ("a \u2212 1", "  ^", "write `-`"),
        ("a\u00b2", " ^", "write `**2`"),
        ("-(a > 0)", "^", "does not take bools"),
        ("n ** -1", "  ^^", "negative integer power"),
        ("n + 2**63", "    ^^^^^", "does not fit an i64"),
        ("9**9**9", " ^^", "past 128 bits"),
        ("1 << 10**30", "  ^^", "past 128 bits"),
        ("1 << -1", "  ^^", "count is negative"),
        ("a + 1 / 0", "      ^", "by zero"),
        ("sqtr(a)", "^^^^", "did you mean `sqrt`?"),
        ("atan2(a, a)", "^^^^^", "write `arctan2`"),
        ("sin(a, a)", "^^^", "takes 1 argument, not 2"),
        ("max(a, n)", "       ^", "write `maximum(a, b)`"),
        ("a / sum(a)", "    ^^^", "must be the formula's last step"),
        ("sum(1) + 2", "^^^", "must be the formula's last step"),
        ("max(sum(wide, 0))", "    ^^^", "must be the formula's last step"),
        ("np.sin(a)", "   ^^^", "by its name alone"),
        # What has let formulas escape from NumExpr, and what a kernel could say.
        ("a.__class__", "  ^^^^^^^^^", "only `real` or `imag`"),
        ("__import__('os')", "           ^", "no strings"),
        ("eval(a)", "^^^^", "no function named `eval`"),
        ("(lambda: 1)()", "       ^", "no meaning"),
        ("a[0]", " ^", "whole arrays"),
        ("a; a", " ^", "no meaning"),
        ("world.height(a)", "      ^^^^^^", "only `real` or `imag`"),
        ("random(1, 2)", "^^^^^^", "no function named `random`"),
    ],
)
def test_a_compile_error_points_into_the_formula(formula, carets, words):
    message = refusal("compile_error", formula, **VALUES)
    assert words in message
    assert message.split("\n")[1:3] == [f"  1 | {formula}", f"    | {carets}"]


@pytest.mark.parametrize(
    ("formula", "carets", "words"),
    [
        ("a * sped", "    ^^^^", "did you mean `speed`?"),
        ("a + PI", "    ^^", "no value is given for `PI`"),
        (
            "speed * a + wide",
            "            ^^^^",
            "`wide` has the shape 2x4, which does not broadcast with the 3 of `a`",
        ),
        ("sum(wide, axis=-3)", "               ^^", "the shape 2x4, and so no axis -3"),
    ],
)
def test_bad_input_points_into_the_formula(formula, carets, words):
    message = refusal("bad_input", formula, **VALUES)
    assert words in message
    assert message.split("\n")[2] == f"    | {carets}"


def test_text_as_it_is_pasted():
    for formula in ["\ufeffa + 1", "a\r\n+ 1\r\n", "\ta\u00a0+\u00a01 ", "a + 1 # gain"]:
        assert_same(interpret(formula, **VALUES), np.full(3, 2.0))
    assert "formula:2:3: compile_error: this is not UTF-8" in refusal("compile_error", b"a\r\n+ \xff")
    assert "no meaning" in refusal("compile_error", "a\0")
    assert "`a" + "é" * 19 + "...`" in refusal("bad_input", "a" + "é" * 50)


@pytest.mark.parametrize(
    ("make", "most", "words"),
    [
        (lambda n: "(" * n + "a" + ")" * n, 200, "nested more than 200 deep"),
        (lambda n: "-" * n + "a", 200, "nested more than 200 deep"),
        (lambda n: "a**" * n + "a", 200, "nested more than 200 deep"),
        (lambda n: "abs(" * n + "a" + ")" * n, 200, "nested more than 200 deep"),
        (lambda n: "a*" * n + "a", 2048, "more than 2048 operations"),
        (lambda n: "a**1*" * n + "a", 512, "more than 2048 operations"),
        (lambda n: "a" + " " * (n - 1), 65536, "the most allowed is 65536"),
    ],
)
def test_limits(make, most, words):
    assert_same(interpret(make(most), **VALUES), np.ones(3))
    assert words in refusal("compile_error", make(most + 1), **VALUES)
    refusal("compile_error", make(20000 + most), **VALUES)


@pytest.mark.parametrize(
    "term", ["tan({})", "fmod({}, a)", "{}**a", "{}**-47.5", "n**{}", "nextafter({}, a)"]
)
def test_the_dearest_formulas_are_within_the_languages_limits(term):
    terms = []
    for k in range(2048 // 64):
        formula = f"(n + {k})"
        for _ in range(20 if "**" in term or "nextafter" in term else 62):
            formula = f"({term.format(formula)})"
        terms.append(formula)
    assert driver.evaluate("+".join(terms), VALUES, trusted=False).shape == (3,)


def test_the_limit_on_names():
    values = {f"v{k}": np.full(2, k) for k in range(128)}
    assert_same(interpret("+".join(values), **values), np.full(2, 127 * 64))
    assert "more than 128 names" in refusal("compile_error", "+".join([*values, "a"]))


def test_any_string_of_words_gives_a_result_or_a_message():
    words = (
        "a n wide 0 1 2 -1 0.5 1e308 2147483647 9223372036854775807 True + - * / // % ** << >> & | ^ ~ < =="
    )
    words = (words + " ( ( ) ) , sum( min( where( round( fmod( signbit( axis= None .real . é \\ #").split()
    choose, results = random.Random(1), 0
    for _ in range(30000):
        formula = " ".join(choose.choices(words, k=choose.randint(1, 7)))
        try:
            interpret(formula, **VALUES)
            results += 1
        except FormulaError as error:
            message = str(error)
        else:
            continue
        assert f"\n  1 | {formula}\n" in message
    assert results > 1000
