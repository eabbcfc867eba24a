"""Records, local arrays, constant tables and `match`."""

import numpy as np
import pytest
from checks import assert_mistake, assert_results, check
from oracle import random_values

STRUCTS = """
    struct Body { pos: vec3, vel: vec3 }
    struct P { id: i64, body: Body, tags: [u8; 3], live: bool }
    struct Pair { key: i32, value: f64 }
"""
P = np.dtype([("id", "i8"), ("body", [("pos", "f4", 3), ("vel", "f4", 3)]), ("tags", "u1", 3), ("live", "?")])
N = 131
K = np.arange(N, dtype="i4")


def particles():
    p = np.zeros(N, P)
    for seed, part in enumerate([p["id"], p["body"]["pos"], p["body"]["vel"], p["tags"], p["live"]]):
        part[...] = random_values(part.dtype, part.shape, seed)
    return p


def test_records_are_read_made_and_copied(bridle):
    p = particles()
    moved, chosen, marked = p.copy(), p.copy(), p.copy()
    moved["body"]["pos"] += p["body"]["vel"] * 0.5
    chosen[~p["live"]] = p[::-1][~p["live"]]
    marked["tags"][K, K % 3], marked["body"]["vel"][:, 1] = 255, 0
    made = np.array([(k, k / 3) for k in K], [("key", "i4"), ("value", "f8")])
    table = {
        "p.body.vel.zx": p["body"]["vel"][:, [2, 0]],
        "p.tags[i % 3]": p["tags"][K, K % 3],
        "ps[i / 2].id": p["id"][K // 2],
        "p.body": ("Body", p["body"]),
        "moved(p, 0.5)": ("P", moved),
        "p": ("P", p),
        "select(p.live, p, ps[len(ps) - 1 - i])": ("P", chosen),
        "if p.live { p } else { ps[len(ps) - 1 - i] }": ("P", chosen),
        "{ let q = p; q.tags[i % 3] = 999; q.body.vel.y = 0; q }": ("P", marked),
        "{ let q = p; let r = q; q.id += 1; r.id }": p["id"],
        "Pair {\nvalue: f64(i) / 3,\nkey: i,\n}": ("Pair", made),
        "{ let a = ORIGIN; a = Pair { key: i, value: a.key }; a.value }": np.float64(0),
        "ORIGIN.value": np.float64(0.1),
    }
    top = """
        fn moved(p: P, dt) -> P { p.body.pos += p.body.vel * dt; p }
        const ORIGIN = Pair { key: 0, value: 0.1 }"""
    check(bridle, table, STRUCTS + top, p=("P", p))


def test_an_outputs_fields_start_as_zero_and_are_assigned_apart(bridle):
    body = """
        if i % 2 == 0 { o[i].body.vel.z = 2 }
        o[i].tags[i % 3] += i
        o[i].id = o[i].tags[1]
        s[i].body.pos *= 2"""
    p, o = particles(), np.zeros(N, P)
    o["body"]["vel"][::2, 2], o["tags"][K, K % 3] = 2, K
    o["id"] = o["tags"][:, 1]
    results = bridle.run(bridle.kernel(body, top=STRUCTS, o="output(P)", s="inout(P)"), s=p)
    p["body"]["pos"] *= 2
    assert_results(results, {"o": o, "s": p})


def test_records_have_edges_and_rows(bridle):
    p = particles()[:130].reshape(2, 5, 13)
    kernel = bridle.kernel(
        "for c in 0..2 { if p[z, y, x].live { o[z, y, x, c] = p[z - 1, y + c, x + 2] } }",
        "z, y, x",
        STRUCTS,
        p="input(P, edge: wrap)",
        o="output(P, 2)",
    )
    o = np.stack([np.roll(p, (1, -c, -2), (0, 1, 2)) for c in range(2)], -1)
    o[~p["live"]] = 0
    assert_results(bridle.run(kernel, p=p), {"o": o})


@pytest.mark.parametrize(("size", "dtype"), [(1, "i4"), (5, "f4"), (33, "i8"), (300, "u1")])
def test_a_local_array_is_sorted_in_place(bridle, size, dtype):
    a = random_values(dtype, (N if size < 100 else 19, size))
    top = """
        fn sorted(t) {
          for k in 1..len(t) {
            let v = t[k]
            let j = k
            while j > 0 && t[j - 1] > v limit len(t) { t[j] = t[j - 1]; j -= 1 }
            t[j] = v
          }
          t
        }"""
    check(bridle, {"sorted(a)": np.sort(a), "a": a, "len(a)": np.int32(size)}, top, a=a)


@pytest.mark.parametrize("size", [4, 200])
def test_arrays_are_copied_by_value(bridle, size):
    a = random_values("i4", (N, size))
    k = K % size
    own, changed = a[K, k], a.copy()
    changed[K, k] = 7
    rotated = np.array([np.roll(row, -(turns % 4)) for turns, row in enumerate(a)])
    table = {
        "{ let t = a; let u = t; t[i % SIZE] = 7; u[i % SIZE] }": own,
        "{ let t = a; let u = t; u[i % SIZE] = 7; t[i % SIZE] }": own,
        "{ let t = a; let u = spoiled(t, i); t[i % SIZE] - u[i % SIZE] }": own - 7,
        "{ let t = a; if i % 3 == 0 { t = spoiled(t, i) }; t }": np.where(K[:, None] % 3 == 0, changed, a),
        "select(i % 3 == 0, spoiled(a, i), a)": np.where(K[:, None] % 3 == 0, changed, a),
        "{ let t = a; for turn in 0..i % 4 { t = rotated(t) }; t }": rotated,
        "{ let t = a; first(t, { t[0] = 7; 1 }) }": a[:, 0],
        "{ let s = 0; for k in 0..3 { let t = [0; SIZE]; t[i % 4] += i; s += t[i % 4] }; s }": 3 * K,
        "{ let t = [a, a]; t[i % 2][i % SIZE] = 7; t[1 - i % 2][i % SIZE] }": own,
    }
    top = f"""
        const SIZE = {size}
        fn spoiled(t, k) {{ t[k % SIZE] = 7; t }}
        fn first(t, unused) {{ t[0] }}
        fn rotated(t) {{ let r = t; for k in 0..SIZE {{ r[k] = t[(k + 1) % SIZE] }}; r }}"""
    check(bridle, table, top, a=a)


def test_an_element_may_hold_nearly_64_kib(bridle):
    body = """{
        let t = [0; 16000]
        for k in 0..200 { t[(k * k * 7 + i) % 16000] += k }
        t[(n * n * 7 + i) % 16000]
    }"""
    k = np.arange(200)
    want = np.array([k[(k * k - n * n) * 7 % 16000 == 0].sum() for n in K], "i4")
    check(bridle, {body: want}, n=K)


def test_arrays_hold_any_type(bridle):
    p, x = particles(), random_values("f8", N)
    table = {
        "[x, 0.1, i]": np.column_stack([x, np.full(N, 0.1), K]),
        "[i > 5; 2]": np.column_stack([K > 5] * 2),
        "[[1, 2, 3], [4, i, 6]][i % 2][i % 3]": np.where(K % 6 == 1, K, K % 2 * 3 + K % 3 + 1),
        "[p.body.pos, p.body.vel][i % 2].y": np.where(K % 2, p["body"]["vel"][:, 1], p["body"]["pos"][:, 1]),
        "{ let t = [ps[0]; 20]; t[i % 20] = p; t[i % 20].tags[i % 3] }": p["tags"][K, K % 3],
        "{ let t = [p; 20]; t[i % 19].id = 0; t[19] }": ("P", p),
        "{ let t: [f64; 3] = p.tags; t }": p["tags"].astype("f8"),
        "i64([x, -x])": np.column_stack([x, -x]).astype("i8"),
    }
    check(bridle, table, STRUCTS, p=("P", p), x=x)


def test_constant_tables_and_array_params_are_indexed(bridle):
    listed = random_values("i4", 3000)
    top = f"""
        const LISTED = {listed.tolist()}
        const SQUARES = squares()
        const PAIRS = [Pair {{ key: 3, value: 0.1 }}, Pair {{ key: 4, value: 0.2 }}]
        fn squares() {{ let t = [0; 256]; for k in 0..256 {{ t[k] = k * k }}; t }}"""
    body = """
        a[i] = LISTED[i * 22]
        b[i] = SQUARES[i] + len(SQUARES)
        c[i] = PAIRS[i % 2].value
        let own = SQUARES
        own[i] = -1
        d[i] = own[i] + own[i + 1] + SQUARES[i]
        e[i] = curve[i % 100] * turn[i % 3][1]"""
    types = dict(a="i32", b="i32", c="f64", d="i32", e="f32")
    outputs = {name: f"output({type})" for name, type in types.items()}
    kernel = bridle.kernel(body, top=STRUCTS + top, curve="param([u8; 100])", turn="param(mat3)", **outputs)
    results = bridle.run(kernel, "--shape", str(N), curve=list(range(100, 200)), turn=list(range(9)))
    wanted = {
        "a": listed[K * 22],
        "b": K * K + 256,
        "c": np.where(K % 2, 0.2, 0.1),
        "d": (K + 1) ** 2 + K * K - 1,
        "e": ((K % 100 + 100) * (K % 3 * 3 + 1)).astype("f4"),
    }
    assert_results(results, wanted)


def test_match_takes_the_first_arm_that_fits(bridle):
    n = K % 9 - 3
    w = n.astype("i8") << 32
    table = {
        "match n { 0 => 10, -1 | 2 | 4 => i, TWO + 1 => 30, _ => n }": np.select(
            [n == 0, np.isin(n, [-1, 2, 4]), n == 3], [10, K, 30], n
        ),
        "match w { 0 => 0.1, 0x100000000 => 2, _ => f64(w) }": np.select(
            [n == 0, n == 1], [0.1, 2], w.astype("f8")
        ),
        "match n > 0 { true => vec2(1, i), _ => vec2(0) }": (
            np.column_stack([K * 0 + 1, K]) * (n > 0)[:, None]
        ).astype("f4"),
        "match n {\n1 => { let d = i * 2; d + 1 }\n_ => match i % 2 { 0 => -1, _ => -2 }\n}": np.where(
            n == 1, 2 * K + 1, -1 - K % 2
        ),
        "{ let s = 0; match n { 1 => s = 5, 2 => { s += i } }; s }": np.select([n == 1, n == 2], [5, K]),
        "{ let s = 0; for k in 0..9 { match k - n { 1 => continue, 4 => break }; s += 1 }; s }": np.minimum(
            n + 4, 9
        )
        - (n >= -1),
        "{ let s = 0; let r = match { s += 1; n } { 1 => 0, 2 => 0, _ => 0 }; r + s }": np.int32(1),
        "match n { 77 => ns[-1], _ => 1 }": np.int32(1),
        "early(n)": np.where(n == 2, -1, n),
    }
    check(bridle, table, "const TWO = 2\nfn early(n) { match n { 2 => return -1 }\nn }", n=n, w=w)


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("let x = Pair { key: 1 }", ["value"]),
        ("let x = Pair { key: 1, value: 2, kye: 3 }", ["kye"]),
        ("let x = Pair { key: 1, key: 1, value: 2 }", ["twice"]),
        ("let x = Pair { key: 1.5, value: 2 }", ["i32"]),
        ("let x = a[i].bdy", ["bdy", "body"]),
        ("let x = a[i] + a[i]", ["P"]),
        ("let x: Pair = a[i].body", ["Pair", "Body"]),
        ("a[i].id = 1", ["input"]),
        ("let x = [1, 2] + [3, 4]", []),
        ("let x = [i, true]", ["bool"]),
        ("let x = [0; i]", ["constant"]),
        ("let x = [0; -1]", []),
        ("let x: [i32; 3] = [i, 2]", ["3", "2"]),
        ("let x = [i; 16385]", ["65536"]),
        ("let x = [[[i; 100000]; 100000]; 100000]", ["65536"]),
        ("let x = [i; 10000]; x[i] = 1; let y = [i; 10000]; y[i] = x[i]", ["65536"]),
        ("let x = match i { 0 => 1, 1 => 2 }", ["_"]),
        ("let x = match 0.5 { _ => 2 }", ["integer"]),
        ("let x = match 1 { i => 1, _ => 2 }", ["constant"]),
        ("let x = match i { 0 => 1, _ => true }", ["bool"]),
    ],
)
def test_a_mistake_with_aggregates_is_explained(bridle, body, parts):
    assert_mistake(bridle, body, parts, STRUCTS, a="input(P)")


@pytest.mark.parametrize("top", ["struct A { a: A }", "struct A { b: [B; 2] }\nstruct B { a: A }"])
def test_a_record_cannot_hold_itself(bridle, top):
    assert "itself" in bridle.fails("check", bridle.kernel("", top=top, a="input(A)"), status="compile_error")
