"""Vectors and matrices. Small whole numbers keep every formula exact, however it is rounded."""

import numpy as np
import oracle
import pytest
from checks import assert_mistake, check, evaluate

N = 67


def whole(*shape, seed):
    return np.random.default_rng(seed).integers(1, 20, (N, *shape)).astype("f4")


def lanes(*columns):
    return np.column_stack(
        [np.full(N, column) if np.isscalar(column) else column for column in columns]
    ).astype("f4")


def test_vectors_are_made_and_taken_apart_as_in_glsl(bridle):
    p, v, q, s = whole(2, seed=1), whole(3, seed=2), whole(4, seed=3), whole(seed=4)
    k = np.arange(N)
    changed = q.copy()
    changed[k, k % 4] += s
    table = {
        "vec3(s)": lanes(s, s, s),
        "vec2(1, i)": lanes(1, k),
        "vec4(v, 1.0)": lanes(v, 1),
        "vec4(s, p, 2)": lanes(s, p, 2),
        "vec4(p, p.yx)": lanes(p, p[:, ::-1]),
        "vec3(q)": q[:, :3],
        "vec3([i, 2, 3])": lanes(k, 2, 3),
        "int(v * 0.5)": (v * 0.5).astype("i4"),
        "f64(p)": p.astype("f8"),
        "q.w": q[:, 3],
        "q.abgr": q[:, ::-1],
        "p.xxyx": p[:, [0, 0, 1, 0]],
        "q.wzy.yx": q[:, [2, 3]],
        "(v + 1).z": v[:, 2] + 1,
        "v[1]": v[:, 1],
        "q[i % 4]": q[k, k % 4],
        "vs[i][u64(i) % 3]": v[k, k % 3],
        "{ let t = q; t[i % 4] += s; t }": changed,
        "{ let t = v; t.xz = t.zx; t }": v[:, ::-1],
        "{ let t = q; t.gb *= p; t.a = 0; t }": lanes(q[:, 0], q[:, 1:3] * p, 0),
    }
    check(bridle, table, p=p, v=v, q=q, s=s)


def test_operators_and_maths_are_lane_wise(bridle):
    a, b = oracle.random_values("f4", (2, N, 3))
    s = oracle.random_values("f4", N, 2)
    b[::3], b[1::3, :2] = a[::3], a[1::3, :2]
    a[0, 1] = b[0, 1] = np.nan
    each = s[:, None]
    table = {
        "a + b": a + b,
        "a - s": a - each,
        "a * b": a * b,
        "s / a": each / a,
        "a % b": np.fmod(a, b),
        "2 * -a": 2 * -a,
        "a * i": a * np.arange(N, dtype="f4")[:, None],
        "{ let t = a; t *= s; t -= b; t }": a * each - b,
        "sqrt(abs(a))": np.sqrt(abs(a)),
        "floor(a)": np.floor(a),
        "min(a, b)": np.minimum(a, b),
        "max(s, a)": np.maximum(each, a),
        "clamp(a, -1, 1)": np.clip(a, -1, 1),
        "step(s, b)": np.where(b < each, 0, 1).astype("f4"),
        "a == b": (a == b).all(1),
        "a != b": (a != b).any(1),
        "select(s > 0, a, b)": np.where(each > 0, a, b),
        "if s > 0 { a } else { vec3(1) }": np.where(each > 0, a, 1),
        "sin(vec2(s, 1.0)) == vec2(sin(s), sin(1.0))": True,
        "pow(vec2(2.0, 3.0), s % 4) == vec2(pow(2.0, s % 4), pow(3.0, s % 4))": True,
    }
    check(bridle, table, a=a, b=b, s=s)


def test_geometry(bridle):
    a, b, q = whole(3, seed=1), whole(3, seed=2) + 0.5, whole(4, seed=3)
    table = {
        "dot(a, b)": (a * b).sum(1),
        "dot(q, q.wzyx)": (q * q[:, ::-1]).sum(1),
        "cross(a, b)": np.cross(a, b),
        "length(q)": np.sqrt((q * q).sum(1)),
        "distance(a.xy, b.xy)": np.sqrt(((a - b)[:, :2] ** 2).sum(1)),
        "mix(a, b, 0.25)": a * 0.75 + b * 0.25,
        "fma(a, b, a)": a * b + a,
        "normalize(a - a)": 0 * a,
    }
    check(bridle, table, a=a, b=b, q=q)


def test_normalize_gives_a_unit_vector(bridle):
    a = oracle.random_values("f4", (N, 3))
    unit = a / np.linalg.norm(a.astype("f8"), axis=1, keepdims=True)
    np.testing.assert_array_max_ulp(
        evaluate(bridle, {"normalize(a)": "vec3"}, a=a)["normalize(a)"], unit.astype("f4"), 3
    )


@pytest.mark.parametrize("size", [3, 4])
def test_matrices_are_columns(bridle, size):
    m, n, v, s = whole(size, size, seed=1), whole(size, size, seed=2), whole(size, seed=3), whole(seed=4)
    k, mat = np.arange(N), f"mat{size}"
    rows = m.swapaxes(1, 2)
    changed = m.copy()
    changed[k, k % size], changed[:, 2, 1] = v, 0
    resized = np.tile(np.eye(7 - size, dtype="f4"), (N, 1, 1))
    resized[:, :3, :3] = m[:, :3, :3]
    table = {
        "m * v": np.einsum("nrc,nc->nr", rows, v),
        "v * m": np.einsum("nr,nrc->nc", v, rows),
        "m * n": (rows @ n.swapaxes(1, 2)).swapaxes(1, 2),
        "{ let t = m; t *= n; t == m * n }": True,
        "m * s - n / 2 + 1": m * s[:, None, None] - n / 2 + 1,
        "transpose(m)": rows,
        "m[1]": m[:, 1],
        "m[2].y": m[:, 2, 1],
        f"m[i % {size}][i / 7 % {size}]": m[k, k % size, k // 7 % size],
        f"{mat}(s)": np.eye(size, dtype="f4") * s[:, None, None],
        f"{mat}({', '.join(f'v * {c}' for c in range(size))})": v[:, None]
        * np.arange(size, dtype="f4")[:, None],
        f"mat{7 - size}(m)": resized,
        f"{{ let t = m; t[i % {size}] = v; t[2].y = 0; t }}": changed,
        "m != n": True,
    }
    check(bridle, table, m=m, n=n, v=v, s=s)


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("let x = v + v.xy", ["vec3", "vec2"]),
        ("let x = v < v", ["vec3"]),
        ("let x = v.w", ["w", "vec3"]),
        ("let x = v.xg", ["xg"]),
        ("let x = v.xyzxy", ["xyzxy"]),
        ("v.xx = vec2(1.0)", ["twice"]),
        ("let x = vec3(1.0, 2.0)", ["vec3", "2"]),
        ("let x = vec3(v, 1.0)", ["vec3", "4"]),
        ("let x = v * f64(i)", ["f64"]),
        ("let x = v & v", ["vec3"]),
        ("let x = cross(v.xy, v.xy)", ["vec3"]),
        ("let x = dot(v, v.xy)", ["vec2"]),
        ("let x = mat4(1.0) * v", ["mat4", "vec3"]),
        ("let x: f32 = v", ["vec3"]),
        ("v = 1.0", ["vec3"]),
        ("let x = v[1.0]", ["integer"]),
    ],
)
def test_a_mistake_with_vectors_is_explained(bridle, body, parts):
    assert_mistake(bridle, f"let v = vec3(i)\n{body}", parts)
