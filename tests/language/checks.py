"""Many expressions checked in one kernel, since each run on a GPU has to open it."""

import numpy as np
from runner import DTYPES, assert_same

NAMES = {dtype: name for name, dtype in DTYPES.items()}
VECTORS = {(2,): "vec2", (3,): "vec3", (4,): "vec4", (3, 3): "mat3", (4, 4): "mat4"}


def typed(value):
    """The type of one item of an array, and the array. A pair names the type itself."""
    if isinstance(value, tuple):
        return value
    type = NAMES[value.dtype]
    if type == "f32" and value.shape[1:] in VECTORS:
        return VECTORS[value.shape[1:]], value
    for length in reversed(value.shape[1:]):
        type = f"[{type}; {length}]"
    return type, value


def evaluate(bridle, types, top="", **inputs):
    """Each expression's values as its type in `types`. In it, an input's name is the element's own item."""
    declarations = {f"{name}s": f"input({typed(value)[0]})" for name, value in inputs.items()}
    declarations |= {f"o{k}": f"output({type})" for k, type in enumerate(types.values())}
    lines = [f"let {name} = {name}s[i]" for name in inputs]
    lines += [f"o{k}[i] = {expression}" for k, expression in enumerate(types)]
    arrays = {f"{name}s": typed(value)[1] for name, value in inputs.items()}
    results = bridle.run(bridle.kernel("\n".join(lines), top=top, **declarations), **arrays)
    return {expression: results[f"o{k}"] for k, expression in enumerate(types)}


def check(bridle, table, top="", **inputs):
    """Each expression of `table` has exactly the values there. A single value is every element's."""
    length = len(typed(next(iter(inputs.values())))[1])
    table = {key: np.full(length, want) if np.isscalar(want) else want for key, want in table.items()}
    results = evaluate(bridle, {key: typed(want)[0] for key, want in table.items()}, top, **inputs)
    assert_results(results, {key: typed(want)[1] for key, want in table.items()})


def assert_results(results, wanted):
    for name, want in wanted.items():
        assert_same(results[name], want, name)


def assert_mistake(bridle, body, parts, top="", **declarations):
    """`body` is a compile error on its last line, whose message or fix has all of `parts`."""
    report = bridle.json("check", bridle.kernel(body, top=top, **declarations), status="compile_error")
    assert report["line"] == len(declarations) + 2 + body.count("\n"), report
    assert_says(report, parts)


def assert_says(report, parts):
    said = f"{report['message']} {report.get('fix', '')}"
    assert all(part in said for part in parts), said
