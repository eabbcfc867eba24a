"""Random formulas, in which every operation is exact or correctly rounded, so that Bridle and NumExpr must
agree on every bit. They keep clear of the differences that docs/formulas.md lists."""

import ast

import numpy as np

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "f4", "f8"]
CONSTANTS = ["0", "1", "2", "3", "7", "-5", "100", "3000000000", "0.5", "2.0", "0.1", "-1.75", "1e3", "True"]
ARITHMETIC = ["+", "-", "*", "/", "//", "%"]
BITWISE = ["&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
POWERS = ["0", "1", "2", "3", "5", "2.0", "0.5", "1.5", "-1.0", "-2", "-0.5"]
UNARY = ["abs", "sqrt", "floor", "ceil", "round", "trunc", "sign", "copy", "ones_like", "real", "imag"]
BINARY = ["fmod", "nextafter", "maximum", "minimum"]
TESTS = ["isnan", "isinf", "isfinite"]


def random_array(random, dtype, shape):
    """Small values, but for -1, by which NumExpr cannot divide the least integer."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        special = random.choice([0.0, 1.0, -2.0, 2.5, np.inf, -np.inf, np.nan], shape)
        values = np.where(random.random(shape) < 0.1, special, random.normal(0, 10, shape))
    else:
        values = random.integers(
            {"b": 0, "u": 0, "i": -40}[dtype.kind], 2 if dtype.kind == "b" else 41, shape
        )
        values = np.where(values == -1, 0, values)
    return np.asarray(values).astype(dtype)


def random_values(random):
    """Arrays of any types that broadcast together, and a few that are not packed."""
    whole = random.integers(2, 6, random.integers(0, 6))
    values = {}
    for name in "abcd":
        shape = [length if random.random() < 0.7 else 1 for length in whole]
        array = random_array(random, random.choice(DTYPES), shape[random.integers(0, 2) :])
        if array.ndim > 0 and random.random() < 0.2:
            array = [array[::-1], np.asfortranarray(array), array.astype(array.dtype.newbyteorder())][
                random.integers(3)
            ]
        values[name] = array
    return values


class Generator:
    def __init__(self, random):
        self.random = random

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def formula(self, depth):
        """With only the brackets that Python's precedence needs."""
        return ast.unparse(ast.parse(self.value(depth)))

    def name(self):
        return self.pick("abcd")

    def constant(self):
        if self.random.random() < 0.8:
            return f"({self.pick(CONSTANTS)})"
        return f"(({self.pick(CONSTANTS)}) {self.pick(['+', '*', '/', '//', '%'])} {self.pick(['7', '0.3'])})"

    def other(self, depth):
        return self.constant() if self.random.random() < 0.3 else self.value(depth)

    def condition(self, depth):
        if depth > 0 and self.random.random() < 0.3:
            return f"(~{self.condition(depth - 1)} {self.pick('&|^+*')} {self.condition(depth - 1)})"
        if self.random.random() < 0.15:
            return f"{self.pick(TESTS)}({self.value(depth)})"
        return f"({self.value(depth)} {self.pick(COMPARISONS)} {self.other(depth)})"

    def arithmetic(self, depth):
        op = self.pick(ARITHMETIC)
        if op in ("//", "%"):
            return f"({self.value(depth)} {op} ({self.pick([self.name(), self.pick(CONSTANTS)])}))"
        if op == "/":
            return f"({self.other(depth)} / {self.value(depth)})"
        sides = [self.value(depth), self.other(depth)]
        return "(" + f" {op} ".join(sides[:: self.pick([1, -1])]) + ")"

    def value(self, depth):
        """It always has a name in it."""
        if depth == 0:
            return self.name()
        depth = max(depth - self.pick([1, 1, 2]), 0)
        return self.pick(
            [lambda: self.arithmetic(depth)] * 6
            + [
                lambda: f"({self.value(depth)} {self.pick(BITWISE)} {self.other(depth)})",
                lambda: f"({self.pick('-~+-')}{self.value(depth)})",
                lambda: f"({self.value(depth)} ** {self.pick(POWERS)})",
                lambda: f"{self.pick(UNARY)}({self.value(depth)})",
                lambda: f"{self.pick(BINARY)}({self.value(depth)}, {self.other(depth)})",
                lambda: f"where({self.condition(depth)}, {self.other(depth)}, {self.other(depth)})",
                lambda: self.condition(depth),
            ]
        )()
