"""`reduce`, `scan` and `scatter`, against the documented tree and against exact sums."""

import math

import numpy as np
import oracle
import pytest
from checks import assert_mistake, assert_results, assert_says, typed
from oracle import INF, NAN, random_values, reduced, scanned, scattered
from runner import DEVICES, DTYPES, assert_same

REDUCTIONS = ["sum", "prod", "min", "max", "argmin", "argmax"]
RUNNING = ["sum", "min", "max"]
THREADS = [*DEVICES, "interp --threads 3", "cpu --threads 1", "cpu --threads 7"]


def collect_everything(bridle, a, keys, slots, on=DEVICES):
    """Adds `a` to every collector with every operation."""
    type = typed(a)[0]
    declarations = {f"r{op}": f"reduce({type}, {op})" for op in REDUCTIONS}
    declarations |= {f"s{op}": f"scan({type}, {op})" for op in RUNNING}
    declarations |= {f"h{op}": f"scatter({type}, {op}, {slots})" for op in RUNNING}
    body = "\n".join(f"{name}{'[k[i]]' * name.startswith('h')}.add(a[i])" for name in declarations)
    kernel = bridle.kernel(body, a=f"input({type})", k="input(i32)", **declarations)
    wanted = {f"r{op}": reduced(a, op) for op in REDUCTIONS}
    wanted |= {f"s{op}": scanned(a, op) for op in RUNNING}
    wanted |= {f"h{op}": scattered(keys, a, op, slots) for op in RUNNING}
    assert_results(bridle.run(kernel, a=a, k=keys, on=on), wanted)


def some_keys(length, slots):
    return np.random.default_rng(1).integers(0, slots, length)


@pytest.mark.parametrize(
    ("type", "lanes"), [*((type, ()) for type in DTYPES), ("f32", (3,)), ("u8", (2,)), ("i64", (3, 2))]
)
def test_each_type_with_each_operation(bridle, type, lanes):
    a = random_values(DTYPES[type], (1500, *lanes))
    if a.dtype.kind == "f":
        a = np.copysign(2 ** np.random.default_rng(1).uniform(-1, 1, a.shape), a).astype(
            a.dtype
        )  # A finite product.
    elif a.dtype.kind != "b":
        a |= 1  # A product that is not zero.
    collect_everything(bridle, a, some_keys(1500, 5), 6)


@pytest.mark.parametrize("type", ["bool", "u8", "i32", "u64", "f16", "f32", "f64"])
def test_an_empty_job_gives_the_identities(bridle, type):
    collect_everything(bridle, np.zeros(0, DTYPES[type]), some_keys(0, 1), 6)


SPECIAL = {
    "zeros": [0.0, -0.0, 0.0, -0.0],
    "minus zeros": [-0.0, -0.0, -0.0, -0.0],
    "nans": [1, -INF, NAN, -NAN],
    "infinities": [INF, 2, -INF, INF],
    "only infinity": [INF] * 4,
    "ties": [2, 1, 1, 2],
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_nans_infinities_and_signed_zeros(bridle, dtype):
    # Each lane is one case, and each value stands in a run of its own, so that they meet high in the tree.
    a = np.repeat(np.array(list(SPECIAL.values()), dtype).T, 300, axis=0)
    collect_everything(bridle, a, np.arange(1200) // 500, 6)


@pytest.mark.parametrize("length", [1, 2, 15, 17, 63, 256, 257, 1023, 4096, 4097, 65_535, 65_537, 1_100_003])
def test_floats_follow_the_tree_at_any_length_and_thread_count(bridle, length):
    a = random_values("f4", length)
    kernel = bridle.kernel(
        "t.add(a[i])\ns.add(a[i])\nd.add(f64(a[i]) / 3)\nn.add(i)\nfar.add(abs(a[i]))",
        a="input(f32)",
        t="reduce(f32, sum)",
        s="scan(f32, sum)",
        d="reduce(f64, sum)",
        n="scan(i32, sum)",
        far="reduce(f32, argmax)",
    )
    results = bridle.run(kernel, a=a, on=THREADS if length > 4096 else DEVICES)
    wanted = {"t": reduced(a, "sum"), "s": scanned(a, "sum"), "d": reduced(a.astype("f8") / 3, "sum")}
    assert_results(results, wanted | {"n": np.arange(length).cumsum(), "far": abs(a).argmax()})
    assert_same(results["s"][-1], results["t"])
    assert abs(results["t"] - math.fsum(a)) <= math.fsum(abs(a)) * 2**-24 * math.log2(length)


def test_the_tree_is_over_flat_indices(bridle):
    a = random_values("f4", (37, 301))
    kernel = bridle.kernel(
        "t.add(a[y, x])\ns.add(a[y, x])\nleast.add(a[y, x])",
        "y, x",
        a="input(f32)",
        t="reduce(f32, sum)",
        s="scan(f32, sum)",
        least="reduce(f32, argmin)",
    )
    wanted = {
        "t": reduced(a.ravel(), "sum"),
        "s": scanned(a.ravel(), "sum").reshape(a.shape),
        "least": a.argmin(),
    }
    assert_results(bridle.run(kernel, a=a), wanted)


def test_an_elements_adds_make_one_leaf_in_program_order(bridle):
    a, counts = random_values("f4", (3001, 5)), some_keys(3001, 6)
    counts[:2] = 0
    kernel = bridle.kernel(
        """for k in 0..n[i] limit 5 { add(a[i][k]) }
        if i > 9 { late.add(2147483647) }
        if i < 0 { never.add(1) }""",
        top="fn add(v) { t.add(v); s.add(v); peak.add(v); at.add(v); h[0].add(v) }",
        a="input([f32; 5])",
        n="input(i32)",
        t="reduce(f32, sum)",
        s="scan(f32, sum)",
        peak="scan(f32, max)",
        at="reduce(f32, argmin)",
        h="scatter(f32, sum, 1)",
        late="reduce(i32, argmin)",
        never="reduce(i32, argmax)",
    )
    added = np.arange(5) < counts[:, None]
    leaves = np.where(added, a, 0).cumsum(1)[:, -1]
    wanted = {
        "t": reduced(leaves, "sum"),
        "s": scanned(leaves, "sum"),
        "peak": np.maximum.accumulate(np.where(added, a, -INF).max(1)),
        "at": np.where(added, a, INF).min(1).argmin(),
        "h": oracle.exact_sum(a[added])[None],
        "late": np.int64(10),
        "never": np.int64(-1),
    }
    assert_results(bridle.run(kernel, a=a, n=counts), wanted)


def test_each_lane_has_its_own_arg_over_several_adds(bridle):
    a = np.random.default_rng(1).integers(-500, 500, (5003, 2, 3, 3)).astype("f4")
    kernel = bridle.kernel(
        "for k in 0..2 { if (i + k) % 3 != 0 { at.add(a[i, k]); t.add(a[i, k]); s.add(a[i, k][1]) } }",
        a="input(mat3)",
        at="reduce(mat3, argmax)",
        t="reduce(mat3, sum)",
        s="scan(vec3, min)",
    )
    added = (np.indices(a.shape)[:2].sum(0)) % 3 != 0
    wanted = {
        "at": np.where(added, a, -INF).max(1).argmax(0),
        "t": np.where(added, a, 0).sum((0, 1)),
        "s": np.minimum.accumulate(np.where(added, a, INF).min(1)[:, 1]),
    }
    assert_results(bridle.run(kernel, a=a), wanted)


def test_a_narrow_collector_narrows_each_value_but_not_the_sum(bridle):
    n, x = np.arange(-300, 3000, dtype="i4"), np.linspace(-1, 60000, 3300, dtype="f4")
    kernel = bridle.kernel(
        "t.add(n[i])\nh[0].add(n[i])\ns.add(n[i])\nf.add(x[i])",
        n="input(i32)",
        x="input(f32)",
        t="reduce(u8, sum)",
        h="scatter(i8, sum, 1)",
        s="scan(u8, max)",
        f="reduce(f16, sum)",
    )
    byte = n.clip(0, 255).astype("u1")
    wanted = {
        "t": byte.sum(),
        "h": n.clip(-128, 127).sum()[None],
        "s": byte,
        "f": reduced(x.astype("f2"), "sum"),
    }
    assert_results(bridle.run(kernel, n=n, x=x), wanted)


def test_f32_totals_have_no_subnormals(bridle):
    a = np.resize(np.float32([1.5, -1, 1.25, 3, -2.5]) * 2.0**-126, 2000)
    kernel = bridle.kernel(
        "t.add(a[i])\ns.add(a[i])", a="input(f32)", t="reduce(f32, sum)", s="scan(f32, sum)"
    )
    assert_results(bridle.run(kernel, a=a), {"t": reduced(a, "sum"), "s": scanned(a, "sum")})


@pytest.mark.parametrize("type", ["f32", "f64"])
def test_a_scatter_sum_is_exact_and_rounded_once(bridle, type):
    info = np.finfo(DTYPES[type])
    big, tiny, half = float(info.max), float(info.tiny), float(info.eps) / 2
    wide = np.random.default_rng(1).integers(1, 2 ** (info.bits - 1) - 2 ** (info.nmant + 1), 3000)
    wide = wide.astype(f"u{info.bits // 8}").view(info.dtype)
    groups = [
        [big, 1, -big],
        [big, big, big, -big, -big, tiny],
        [big, big],
        [-big, -big * half],
        [1, half],
        [1, half, tiny],
        [-1 - 2 * half, -half, tiny],
        [1, -half / 2, -tiny],
        [tiny * 1.5, -tiny],
        [-0.0],
        [-3, 3],
        [INF, -big],
        [INF, -INF],
        [1, NAN],
        [*wide, 0.1, *-wide],
        wide * np.resize([1, -1], 3000),
        [2 - 2 * half] * 70_000,
    ]
    keys = np.concatenate([np.full(len(group), k) for k, group in enumerate(groups)])
    a = np.concatenate(groups).astype(info.dtype)
    order = np.random.default_rng(2).permutation(len(a))
    kernel = bridle.kernel(
        "h[k[i]].add(a[i])", a=f"input({type})", k="input(u8)", h=f"scatter({type}, sum, {len(groups)})"
    )
    results = bridle.run(kernel, a=a[order], k=keys[order], on=THREADS)
    assert_same(results["h"], scattered(keys, a, "sum", len(groups)))


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 50), (700, 300)])
def test_scatters_of_two_axes_and_any_size(bridle, rows, columns):
    random = np.random.default_rng(1)
    y, x, v = (
        random.integers(0, rows, 100_003),
        random.integers(0, columns, 100_003),
        random_values("i4", 100_003),
    )
    kernel = bridle.kernel(
        """h[y[i], x[i]].add(v[i])
        h[dim(h, 0) - 1, 0].add(1)
        f[y[i]].add(vec2(v[i] % 100, 1))
        peak[x[i]].add(v[i])""",
        y="input(u64)",
        x="input(i16)",
        v="input(i32)",
        rows="param(i32)",
        columns="param(i32)",
        h="scatter(i32, sum, rows, columns)",
        f="scatter(vec2, sum, rows)",
        peak="scatter(i32, max, columns)",
    )
    h, peak = np.zeros((rows, columns), "i8"), np.full(columns, -(2**31), "i4")
    np.add.at(h, (y, x), v)
    h[-1, 0] += len(v)
    np.maximum.at(peak, x, v)
    f = np.stack([np.bincount(y, np.fmod(v, 100), rows), np.bincount(y, None, rows)], 1).astype("f4")
    results = bridle.run(kernel, y=y, x=x, v=v, rows=rows, columns=columns, on=THREADS)
    assert_results(results, {"h": h, "f": f, "peak": peak})


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("let x = t", ["read"]),
        ("let x = s[i]", ["read"]),
        ("let x = h[0]", ["read"]),
        ("t += 1", ["add"]),
        ("h[0] += 1", ["add"]),
        ("h.add(1)", ["h["]),
        ("h[0, 0].add(1)", []),
        ("t[0].add(1)", ["t.add"]),
        ("t.add(0.5)", ["i32"]),
        ("t.add(1, 2)", []),
        ("e.push(1)", ["add"]),
        ("let x = t.add(1)", []),
        ("let x = len(e)", []),
    ],
)
def test_a_collector_is_only_added_to(bridle, body, parts):
    assert_mistake(
        bridle, body, parts, t="reduce(i32, sum)", s="scan(i32, sum)", h="scatter(i32, sum, 4)", e="emit(i32)"
    )


@pytest.mark.parametrize(
    ("declared", "parts"),
    [
        ("reduce(f32)", ["sum"]),
        ("reduce(f32, mean)", ["sum", "argmax"]),
        ("reduce(P, sum)", ["record"]),
        ("scan(f32, prod)", ["sum", "min", "max"]),
        ("scan(f32, argmin)", ["sum", "min", "max"]),
        ("scatter(f32, prod, 2)", ["sum", "min", "max"]),
        ("scatter(f32, sum)", []),
        ("emit(f32, 2)", []),
    ],
)
def test_a_collector_has_only_its_operations(bridle, declared, parts):
    kernel = bridle.kernel("", top="struct P { x: f32 }", c=declared)
    assert_says(bridle.json("check", kernel, status="compile_error"), parts)
