"""Axes, domains, rows, edges, inouts and params' ranges."""

import numpy as np
import pytest
from checks import assert_results, assert_says
from oracle import hard_values, random_values
from runner import assert_same


@pytest.mark.parametrize(("shape", "index"), [((3, 5, 37), "i32"), ((70, 3, 1), "i64"), ((2, 0, 3), "i32")])
def test_three_axes(bridle, shape, index):
    a = random_values("i2", shape)
    kernel = bridle.kernel(
        """at[z, y, x] = [z, y, x]
        sizes[z, y, x] = [extent(0), extent(2), dim(a, 1), len(a), dim(at, 2), len(at)]
        flipped[z, y, x] = a[extent(0) - 1 - z, y, extent(2) - 1 - x]
        flat[z, y, x] = a[(z * dim(a, 1) + y) * dim(a, 2) + x]
        running.add(a[z, y, x])
        if a[z, y, x] > 0 { kept.add(a[z, y, x]) }""",
        f"z: {index}, y: {index}, x: {index}",
        a="input(i16)",
        at=f"output([{index}; 3])",
        sizes=f"output([{index}; 6])",
        flipped="output(i16)",
        flat="output(i16)",
        running="scan(i16, sum)",
        kept="emit(i16)",
    )
    dtype = f"int{index[1:]}"
    wanted = {
        "at": np.stack(np.indices(shape, dtype), -1),
        "sizes": np.full((*shape, 6), [shape[0], shape[2], shape[1], a.size, shape[2], a.size], dtype),
        "flipped": a[::-1, :, ::-1],
        "flat": a,
        "running": a.cumsum(dtype="i8").reshape(shape),
        "kept": a[a > 0],
    }
    assert_results(bridle.run(kernel, a=a), wanted)


def test_the_domain_is_the_first_inputs_leading_axes(bridle):
    a, v = random_values("f4", (5, 7, 2, 3)), random_values("f4", (5, 7, 3), 2)
    kernel = bridle.kernel(
        "o[y, x] = a[y, x, 1, x % 3]\nsizes[y, x] = [len(a), len(v), dim(v, 1)]\nw[y, x] = v[y, x]",
        "y, x",
        a="input(f32)",
        v="input(vec3)",
        o="output(f32)",
        w="output(vec3)",
        sizes="output([i32; 3])",
    )
    wanted = {
        "o": a[:, range(7), 1, np.arange(7) % 3],
        "w": v,
        "sizes": np.full((5, 7, 3), [210, 35, 7], "i4"),
    }
    assert_results(bridle.run(kernel, a=a, v=v), wanted)


def test_where_the_domain_comes_from(bridle):
    def elements(top, *words, **declarations):
        return bridle.json("check", bridle.kernel("", top=top, **declarations), *words)["elements"]

    np.save("a.npy", np.zeros((6, 7), "i4"))
    np.save("s.npy", np.zeros(5, "i4"))
    a, s = {"a": "input(i32)"}, {"s": "inout(i32)"}
    assert elements("", "a=a.npy", **a) == 42
    assert elements("", "a=a.npy", "s=s.npy", **a, **s) == 5
    assert elements("", "a=a.npy", "--shape", "9", **a) == 9
    assert elements("domain(dim(a, 1) * n)", "a=a.npy", "n=3", "--shape", "9", n="param(i32)", **a) == 21
    assert elements("domain(dim(a, 1))", **a) is None


def test_a_kernels_own_domain(bridle):
    image = random_values("u1", (37, 54))
    kernel = bridle.kernel(
        "for v in 0..n { for u in 0..n { o[y, x] += image[y * n + v, x * n + u] } }",
        "y, x",
        "domain(dim(image, 0) / n, dim(image, 1) / n)",
        image="input(u8)",
        n="param(i32)",
        o="output(i32)",
    )
    assert_same(
        bridle.run(kernel, image=image, n=5)["o"], image[:35, :50].reshape(7, 5, 10, 5).sum((1, 3), "i4")
    )
    assert bridle.run(kernel, image=image, n=40)["o"].shape == (0, 1)
    assert_says(bridle.verdict("bad_input", kernel, image=image, n=-2), ["-18"])


@pytest.mark.parametrize("n", [0, 1, 37])
def test_each_element_owns_a_row(bridle, n):
    a, state = random_values("i2", (9, 11)), random_values("i4", (9, 11, n))
    kernel = bridle.kernel(
        """for c in 0..n {
          o[y, x, c] = if c == 0 { a[y, x] } else { o[y, x, c - 1] + c }
          if (c + x) % 3 == 0 { v[y, x, n - 1 - c].y = c }
          s[y, x, c] ^= dim(s, 2) + len(o)
        }""",
        "y, x",
        a="input(i16)",
        n="param(i32)",
        o="output(i64, n)",
        v="output(vec2, n)",
        s="inout(i32, n)",
    )
    c, v = np.arange(n), np.zeros((9, 11, n, 2), "f4")
    v[..., ::-1, 1] = np.where((c + np.arange(11)[:, None]) % 3 == 0, c, 0)
    wanted = {"o": a[..., None] + c.cumsum(), "v": v, "s": state ^ (n + 99 * n)}
    assert_results(bridle.run(kernel, a=a, n=n, s=state), wanted)


def edge_read(a, mode, *indices):
    if a.size == 0:
        return np.zeros(a.shape[len(indices) :], a.dtype)
    sides = list(zip(map(int, indices), a.shape, strict=False))
    if mode == "zero" and not all(0 <= k < n for k, n in sides):
        return np.zeros_like(a[(0,) * len(indices)])
    return a[tuple(k % n if mode == "wrap" else min(max(k, 0), n - 1) for k, n in sides)]


@pytest.mark.parametrize("shape", [(7, 3), (1, 1), (4, 0)])
def test_edges_take_any_index(bridle, shape):
    a = random_values("f4", (*shape, 2))
    w = np.r_[hard_values("i8"), -45:45]
    reads = {
        "w[i]": lambda k: [k],
        "u64(w[i])": lambda k: [k.astype("u8")],
        "i32(w[i])": lambda k: [k.astype("i4")],
        "u32(w[i])": lambda k: [k.astype("u4")],
        "w[i], 1": lambda k: [k, 1],
        "-1, i32(w[i])": lambda k: [-1, k.astype("i4")],
    }
    declarations, body, wanted = {"w": "input(i64)"}, [], {}
    for mode in ["clamp", "wrap", "zero"]:
        declarations |= {mode: f"input(vec2, edge: {mode})", f"{mode}ed": f"output([vec2; {len(reads)}])"}
        body.append(f"{mode}ed[i] = [{', '.join(f'{mode}[{text}]' for text in reads)}]")
        wanted[f"{mode}ed"] = np.array(
            [
                [
                    edge_read(a if "," in text else a.reshape(-1, 2), mode, *at(k))
                    for text, at in reads.items()
                ]
                for k in w
            ]
        )
    assert_results(
        bridle.run(bridle.kernel("\n".join(body), **declarations), w=w, clamp=a, wrap=a, zero=a), wanted
    )


@pytest.mark.parametrize(("shape", "reach"), [((41, 131), 1), ((3, 2), 5)])
def test_a_stencil_runs_over_each_edge(bridle, shape, reach):
    a = random_values("u1", shape)
    pads = {"c": "edge", "w": "wrap", "z": "constant"}
    kernel = bridle.kernel(
        """for v in y - r..y + r + 1 { for d in -r..r + 1 {
          oc[y, x] = oc[y, x] * 3 + c[v, x + d]
          ow[y, x] = ow[y, x] * 3 + w[v, x + d]
          oz[y, x] = oz[y, x] * 3 + z[v, x + d]
        } }""",
        "y, x",
        c="input(u8, edge: clamp)",
        w="input(u8, edge: wrap)",
        z="input(u8, edge: zero)",
        r="param(i32)",
        **{f"o{name}": "output(i32)" for name in pads},
    )
    results = bridle.run(kernel, c=a, w=a, z=a, r=reach)
    for name, mode in pads.items():
        padded, want = np.pad(a, reach, mode), np.zeros(shape, "i4")
        for v, u in np.ndindex(2 * reach + 1, 2 * reach + 1):
            want = want * 3 + padded[v : v + shape[0], u : u + shape[1]]
        assert_same(results[f"o{name}"], want, mode)


def test_an_edge_holds_at_the_own_index_of_a_larger_domain(bridle):
    a = np.arange(1, 6, dtype="i4")
    kernel = bridle.kernel(
        "o[i] = [c[i], w[i], z[i]]",
        c="input(i32, edge: clamp)",
        w="input(i32, edge: wrap)",
        z="input(i32, edge: zero)",
        o="output([i32; 3])",
    )
    want = np.stack([np.pad(a, (0, 95), mode) for mode in ["edge", "wrap", "constant"]], 1)
    assert_same(bridle.run(kernel, "--shape", "100", c=a, w=a, z=a)["o"], want)


def test_an_inout_starts_from_the_callers_values(bridle):
    given = {
        name: random_values(dtype, 1003) for name, dtype in dict(d="f8", b="u1", h="f2", kept="i8").items()
    }
    kernel = bridle.kernel(
        "if i % 3 == 0 { return }\nd[i] = d[i] * 2 + h[i]\nb[i] += 100\nh[i] /= 3",
        d="inout(f64)",
        b="inout(u8)",
        h="inout(f16)",
        kept="inout(i64)",
    )
    d, b, h = given["d"], given["b"], given["h"]
    changed = {"d": d * 2 + h, "b": np.minimum(b, 155) + 100, "h": (h.astype("f4") / 3).astype("f2")}
    wanted = {name: np.where(np.arange(1003) % 3, changed.get(name, old), old) for name, old in given.items()}
    assert_results(bridle.run(kernel, **given), wanted)


def test_an_input_that_is_also_the_inout_is_read_as_it_was(bridle):
    np.save("a.npy", np.array([1, 2, 3, 4], "i4"))
    kernel = bridle.kernel("o[i] = a[3 - i]", a="input(i32)", o="inout(i32)")
    assert bridle.run(kernel, "a=a.npy", "o=a.npy")["o"].tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize(
    ("declared", "taken", "refused"),
    [
        ("i32, 0, min: -2, max: 5", ["-2", "5"], ["-3", "6"]),
        ("u64, 1, max: 18446744073709551614", ["0", str(2**64 - 2)], [str(2**64 - 1)]),
        ("i64, 9007199254740993, min: 9007199254740993", [str(2**53 + 1)], [str(2**53)]),
        ("f32, 0.0, min: 0.0, max: 0.1", ["0.1", "-0"], ["0.10000001", "-1e-30", "nan", "inf"]),
        ("f64, 1.0, min: 0.1", ["0.1", "inf"], ["0.09999999999999999", "nan"]),
        ("vec2, vec2(0.0), min: -1.0, max: 1.0", ["-1,1"], ["0,1.5", "-2,0"]),
    ],
)
def test_a_param_keeps_to_its_range(bridle, declared, taken, refused):
    kernel = bridle.kernel("o[i] = p", p=f"param({declared})", o=f"output({declared.split(',')[0]})")
    bridle.json("run", kernel, "--shape", "1")
    for text in taken:
        bridle.json("run", kernel, "--shape", "1", f"p={text}")
    for text in refused:
        assert "`p`" in bridle.fails("run", kernel, "--shape", "1", f"p={text}")


def test_params_of_every_width_reach_each_device(bridle):
    given = dict(flag=True, w=-(2**53) - 1, x=0.1, v=2**64 - 1, n=-7, d=5e-324)
    types = dict(flag="bool", w="i64", x="f32", v="u64", n="i32", d="f64")
    declarations = {name: f"param({type})" for name, type in types.items()}
    declarations |= {f"o{name}": f"output({type})" for name, type in types.items()}
    kernel = bridle.kernel("\n".join(f"o{name}[i] = {name}" for name in given), **declarations)
    results = bridle.run(kernel, "--shape", "3", **given)
    for name, value in given.items():
        assert_same(results[f"o{name}"], np.full(3, value, results[f"o{name}"].dtype), name)


@pytest.mark.parametrize(
    ("declarations", "index", "given", "parts"),
    [
        ({"o": "output(i32, n)"}, "i", ["--shape", "2", "n=-3"], ["-3"]),
        ({"h": "scatter(i32, sum, 2, n)"}, "i", ["--shape", "2", "n=-3"], ["-3"]),
        ({"s": "inout(i32, n)"}, "i", ["s=a.npy", "n=4"], ["`s`", "4"]),
        ({"s": "inout(i32)"}, "i", ["s=a.npy", "--shape", "7", "n=0"], ["`s`", "7"]),
        ({"s": "inout(i32)"}, "z, y, x", ["s=a.npy", "n=0"], ["3"]),
        ({"o": "output(i32)"}, "z, y, x", ["--shape", "2x2", "n=0"], ["3"]),
        ({"o": "reduce(i32, sum)"}, "i", ["--shape", "2147483648", "n=0"], ["i64"]),
        ({"o": "reduce(i32, sum)"}, "y, x", ["--shape", "65536x32768", "n=0"], ["i64"]),
        ({"o": "reduce(i32, sum)"}, "i", ["n=0"], ["shape"]),
    ],
)
def test_a_shape_that_cannot_be_is_bad_input(bridle, declarations, index, given, parts):
    np.save("a.npy", np.zeros((2, 3), "i4"))
    kernel = bridle.kernel("", index, n="param(i32)", **declarations)
    assert_says(bridle.json("run", kernel, *given, status="bad_input"), parts)


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("let s = inout(i32)\nfn element(i) { s[i] = s[i - 1] }", ["own index"]),
        ("let o = output(i32, 2)\nfn element(i) { o[0, i] = 1 }", ["own index"]),
        ("let o = output(i32, 2)\nfn element(i) { o[i] = 1 }", ["row"]),
        ("let a = input(i32)\nlet o = output(i32, a[0])\nfn element(i) {}", ["cannot depend"]),
        ("let a = input(i32)\ndomain(a[0])\nfn element(i) {}", ["cannot depend"]),
        ("domain(extent(0))\nfn element(i) {}", ["cannot depend"]),
        ("domain(2)\ndomain(3)\nfn element(i) {}", ["domain"]),
        ("domain(2)\nfn element(y, x) {}", ["2"]),
        ("fn element(w, z, y, x) {}", []),
        ("fn element(i: f32) {}", ["i64"]),
        ("let a = input(i32, edge: mirror)\nfn element(i) {}", ["clamp", "wrap", "zero"]),
        ("let o = output(i32, edge: wrap)\nfn element(i) {}", ["edge"]),
        ("let p = param(i32, 9, max: 5)\nfn element(i) {}", []),
        ("let p = param(vec2)\nfn element(i) { p.x = 1 }", ["read-only"]),
    ],
)
def test_a_mistake_in_a_declaration_is_explained(bridle, source, parts):
    assert_says(bridle.json("check", "/dev/stdin", input=source.encode(), status="compile_error"), parts)


def test_an_inout_may_take_the_length_of_its_rows_from_itself(bridle):
    grid = np.arange(35, dtype="i4").reshape(5, 7)
    kernel = bridle.kernel("for c in 1..dim(s, 1) { s[i, c] += s[i, c - 1] }", s="inout(i32, dim(s, 1))")
    assert_results(bridle.run(kernel, s=grid), {"s": grid.cumsum(axis=1, dtype="i4")})
