"""Wraps expressions that call the std modules in a kernel. Each call works in a folder of its own."""

from contextlib import chdir
from tempfile import TemporaryDirectory

from runner import DEVICES, Bridle


def write(expressions, types):
    reads = [f"let {name} = all_{name}[i]" for name in types]
    stores = [f"o{k}[i] = {expression}" for k, expression in enumerate(expressions)]
    return Bridle.kernel(
        "\n".join(reads + stores),
        top="use std.curve\nuse std.noise\nuse std.quat\n",
        **{f"all_{name}": f"input({type})" for name, type in types.items()},
        **{f"o{k}": f"output({type})" for k, type in enumerate(expressions.values())},
    )


def evaluate(expressions, on=DEVICES, **variables):
    """Takes each expression's type, and each variable's type and values. Gives each expression's values."""
    with TemporaryDirectory() as folder, chdir(folder):
        kernel = write(expressions, {name: type for name, (type, _) in variables.items()})
        results = Bridle().run(kernel, on=on, **{f"all_{name}": x for name, (_, x) in variables.items()})
    return {expression: results[f"o{k}"] for k, expression in enumerate(expressions)}


def worst_case(expression, type, **types):
    """Of an element that reads the variables and stores the expression."""
    with TemporaryDirectory() as folder, chdir(folder):
        return Bridle().json("check", write({expression: type}, types))["element_worst_case"]
