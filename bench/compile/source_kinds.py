"""Kinds of source that are hard on a compiler, each at any size. All read `a` and write `o`."""

from collections.abc import Callable

Maker = Callable[[int], str]


def each(count: int, line: str) -> str:
    """In `line`, # is the number, and @ the one before."""
    return "".join(line.replace("#", str(k)).replace("@", str(k - 1)) + "\n" for k in range(1, count + 1))


def kernel(body: str, top: str = "") -> str:
    head = "let a = input(f32, edge: wrap); let n = param(i32, 1); let o = output(f32)"
    return f"{head}\n{top}\nfn element(i) {{\nlet x = a[i]\nlet j = i\n{body}\no[i] = x + float(j)\n}}\n"


def levels_of(count: int) -> list[int]:
    """The helpers to call for so many, if each does twice as much as the one before."""
    return [level for level in range(count.bit_length()) if count >> level & 1]


def repeated(line: str, top: str = "") -> Maker:
    """By helpers that call each other, so that the source stays short."""

    def make(count: int) -> str:
        helpers = "struct S { x: f32, j: i32 }\n"
        helpers += f"fn g0(s: S) -> S {{ let x = s.x; let j = s.j\n{line}\nS {{ x: x, j: j }} }}\n"
        helpers += each(count.bit_length() - 1, "fn g#(s: S) -> S { g@(g@(s)) }")
        calls = "".join(f"s = g{level}(s); " for level in levels_of(count))
        return kernel(f"let s = S {{ x: x, j: j }}; {calls}x = s.x; j = s.j", f"{top}\n{helpers}")

    return make


def written(line: str, top: str = "", last: str = "") -> Maker:
    return lambda count: kernel(
        each(count, line) + last.replace("#", str(count)), each(count, top) if top else ""
    )


def live(middle: str, before: str = "", after: str = "") -> Maker:
    """So many variables, all needed at the end."""
    return lambda n: kernel(
        each(n, "let v# = x * #.0") + before + each(n, middle) + after + each(n, "x += v#")
    )


def busy(values: int) -> Maker:
    """So many variables, which are used in turn for as long as the code goes on."""
    start = "let v0 = x\n" + each(values - 1, "let v# = v@ * x")
    return lambda count: kernel(
        start + "".join(f"x = x * v{k % values} + v{k * 7 % values}\n" for k in range(count))
    )


def nested(opening: str, closing: str, deepest: int = 120) -> Maker:
    def nest(depth: int) -> str:
        return opening * depth + "x += 1.0" + closing * depth + "\n"

    return lambda count: kernel(nest(deepest) * (count // deepest) + nest(count % deepest))


def totals(loops: int, line: str, turns: str = "n") -> Maker:
    """Integers that all elements share, which a compiler tries to give a closed form."""

    def make(count: int) -> str:
        loop = f"for k in 0..{turns} {{\n" + each(count, line) + "}\n"
        return kernel("let t0 = n\n" + each(count, "let t# = n + #") + loop * loops + each(count, "j ^= t#"))

    return make


def specialised(line: str, top: str = "") -> Maker:
    """Each call has a literal of its own, and so is checked anew."""

    def make(count: int) -> str:
        helpers = f"fn g0(v, x) {{ {line}; v + x }}\n"
        helpers += each(count.bit_length() - 1, "fn g#(v, x) { g@(v * 2.0, x) + g@(v * 2.0 + 1.0, x) }")
        calls = "".join(f"x = g{level}({2 * level + 1}.25, x)\n" for level in levels_of(count))
        return kernel(calls, f"{top}\n{helpers}")

    return make


def chain_of_selects(count: int) -> str:
    levels = count.bit_length() - 1
    helpers = "fn f0(c, v, w) { select(c, v, w) }\nfn g0(s, v) { s + v }\n"
    helpers += each(levels, "fn f#(c, v, w) { f@(c, f@(c, v, w), w) }\nfn g#(s, v) { g@(g@(s, v), v) }")
    selects = "".join(f"v = f{level}(c, v, f32(j)); " for level in levels_of(count))
    sums = "".join(f"x = g{level}(x, v); " for level in levels_of(count))
    return kernel(f"let c = j > 3; let v = x; {selects}if c {{ {sums}}}", helpers)


def ending_in_a_mistake(make: Maker) -> Maker:
    """One that shows only when all the rest has been inlined."""
    return lambda count: make(count).replace("o[i] = x", "loop limit i { break }; o[i] = x")


WIDE_RECORD = "struct S0 { a: f32 }\n" + each(12, "struct S# { a: S@, b: S@ }")
DEEP_RECORD = "struct D0 { a: f32 }\n" + each(240, "struct D# { a: D@ }")

# For the front end.
READ: dict[str, Maker] = {
    "a late mistake": written("x = x * 1.5 + #.0", last="x = true"),
    "dense tokens": lambda count: kernel("x=" + "x+" * count + "true"),
    "a misspelt name": written("let variable_number_# = x", last="x = variable_numbre_#"),
    "a long name": lambda count: kernel(each(64, f"let {'q' * count}# = x") + f"x = {'q' * count}z"),
    "many helpers": written("x = f#(x)", "fn f#(v) { v + #.0 }", last="x = true"),
    "many constants": lambda count: kernel(
        f"x = C{count}; x = true", "const C0 = 1.0\n" + each(count, "const C# = sin(C@)")
    ),
    "a constant's loop": lambda count: kernel(
        "x = C", f"const C = {{ let s = 0.0; for k in 0..{count} {{ s += tan(s + 1e30) }}; s }}"
    ),
    "a table": lambda count: kernel(
        "x = T1[j]", each(max(count // 16000, 1), f"const T# = [{'1.5,' * min(count, 16000)}]")
    ),
    "wide records": lambda count: kernel(each(count, "let v# = s[i]"), WIDE_RECORD + "let s = input(S12)"),
    "many records": lambda count: kernel("", WIDE_RECORD + each(count // 32, "let s# = input(S12)")),
    "deep records": repeated("let v = d[j]; x += float(j)", DEEP_RECORD + "let d = input(D240)"),
    "a long literal": specialised(f"let w = 0.{'1' * 2**19}"),
    "a long field": specialised(f"let w = F {{ {'q' * 2**18}: x }}", f"struct F {{ {'q' * 2**18}: f32 }}"),
    "deep arrays": specialised("let w = f64(D)", f"const D = {'[' * 200}1.0{']' * 200}"),
    "constructors": specialised(f"let m = mat4(x{', 1' * 15})"),
    "folded remainders": specialised("let w = f64(1.7e308) % 3e-320"),
    "swizzles": specialised(f"let w = vec2(x){'.yx' * 200}"),
    "a domain's locals": lambda count: kernel(
        "", f"domain({{ {'let q = 1; ' * (count // 4)} 1 }}{', 1' * count})"
    ),
    "long paths": lambda count: kernel(
        "", DEEP_RECORD + f"struct T {{ {'q' * 2**19}: D240 }}\n" + each(count // 8, "let d# = input(T)")
    ),
    "endless arms": lambda count: kernel(
        "let v = match j {\n" + each(count, "# => loop {}") + "_ => w[i] }",
        WIDE_RECORD + "struct W { a: S12, t: [f32; 17] }\nlet w = input(W)",
    ),
    "deep returns": lambda count: kernel(
        "let v = f(j)\n" * (count // 32),
        WIDE_RECORD + f"let s = input(S9)\nfn f(j) {{ {'loop { ' * 110} return s[j] {'}' * 110} }}",
    ),
    "deep changes": live("v# = x", "loop {" * 120, "break" + "}" * 120 + "\n"),
    "wide leaves": lambda count: kernel("", each(count // 32, "let r# = reduce([u8; 65536], argmax)")),
    "wide params": lambda count: kernel(
        "", each(count // 8, "let p# = param([u8; 65536], 1, min: 0, max: 2)")
    ),
    "many sizes": written("", "let h# = scatter(i32, sum, n + # % 2)"),
    "many params": written("x += p#", "let p# = param(f32, #.0)"),
}
# For the passes and the code generator too.
NATIVE: dict[str, Maker] = {
    "arithmetic": repeated("x = x * x + 1.5"),
    "maths": repeated("x = tan(pow(x, 1.5))"),
    "roots": repeated("x = sqrt(x) / (x + 2.5)"),
    "f64 roots": repeated("x = f32(sqrt(f64(x)) / (f64(x) + 2.5))"),
    "wide products": repeated("let w = i64(j); j = i32((w * w * w) >> (w & 63))"),
    "wide masks": repeated("let w = i64(j) * 5; j = i32((w << 9 & -77 | i64(j > 3)) >> 3 ^ w * 6)"),
    "wide rotations": repeated("let w = i64(j) * 5; j = i32(rotl(rotl(w, 24) + w, 37))"),
    "conversions": repeated("x = f32(i64(x) + 3)"),
    "bit counts": repeated("j += popcount(j) + leading_zeros(j) + trailing_zeros(j)"),
    "f64 maths": repeated("x = f32(tan(pow(f64(x), 1.5)))"),
    "gathers": repeated("x = a[int(x)]"),
    "guarded reads": repeated("j = t[j]", "let t = param([i32; 99], [0; 99])"),
    "a stencil": written("x += a[i + #]"),
    "a flat stencil": lambda count: (
        kernel(each(count, "x += a[y + # / 8, i + # % 8]"))
        .replace("element(i)", "element(y, i)")
        .replace("a[i]", "a[y, i]")
        .replace("o[i]", "o[y, i]")
    ),
    "divisions": repeated("j = j * 7 / (j + 3)"),
    "wide divisions": repeated("j = i32(i64(j) * 7 / (i64(j) + 3))"),
    "static divisions": written("j += i32(i64(j) / (i64(n) + #))"),
    "static remainders": repeated("x += f32(p % 3e-320)", "let p = param(f64, 1.7e308)"),
    "a chain of selects": chain_of_selects,
    "branches": repeated("if x > 1.0 { x = sqrt(sqrt(sqrt(x))) / x } else { x = x / 3.0 / x }"),
    "returns": written("if x == #.0 { return }; x += 1.0"),
    "loops": repeated("while x > 9.0 limit 2 { x *= 0.5 }"),
    "counted loops": repeated("for k in 0..n { x = x * x + 1.5 }"),
    "short loops": repeated("for k in 0..7 { x = x * x + float(k) }"),
    "totals in loops": totals(4, "t# += n * #"),
    "totals in many loops": totals(28, "t# += n * #"),
    "totals in short loops": totals(28, "t# += #", "7"),
    "totals of totals": totals(2, "t# += t@ * k"),
    "strides": lambda count: kernel("for k in 0..n {\n" + each(count, "x += a[k * (n + #) + #]") + "}"),
    "nested totals": lambda count: kernel(
        "let t = n\n"
        + each(min(count, 120), "for k# in 0..n { t += t * k# + n; x += a[t]")
        + "}" * min(count, 120)
    ),
    "a full nest": lambda count: kernel(
        "let t = n\n"
        + each(11, "for k# in 0..n { t += k#\n" + "x += a[t]; t *= n; " * (count // 4))
        + "}" * 11
    ),
    "gathers in loops": repeated("for k in 0..n { x += a[j + k] + a[int(x)] }"),
    "gathers in a loop": lambda count: kernel("for k in 0..n {\n" + each(count, "x += a[j + k * #]") + "}"),
    "nests of three": nested("for k in 0..n { x += a[j + k]; ", "}", 3),
    "nested loops": nested("while x > 9.0 limit 1 {", "}"),
    "nested branches": nested("if x > float(j) { j += 1; ", "}"),
    "shallow branches": nested("if x > float(j) { j += 1; ", "}", 60),
    "match arms": lambda count: kernel("j = match j {\n" + each(count, "# => j * #") + "_ => 0 }"),
    "live values": live(""),
    "live products": lambda count: kernel(
        "let v0 = x\n"
        + each(count, "let v# = v@ * x")
        + f"x = v{count}\n"
        + each(count, "x = x * x + v#") * 3
    ),
    "full registers": busy(120),
    "spilt registers": busy(250),
    "live params": lambda count: kernel(
        "for k in 0..n {\n" + each(count, "x = x * p# + p#") + "}", each(count, "let p# = param(f32, #.0)")
    ),
    "a large local": lambda count: kernel(
        "let t = [x; 1000]\n" + each(count, "t[# * 7 % 1000] = t[# * 3 % 1000] * x") + "x = t[j & 511]"
    ),
    "live over branches": live("if x > #.0 { j += int(a[j]) }"),
    "live over loops": lambda count: live("", each(count // 16, "while x > 9.0 limit 2 { x *= 0.5 }"))(count),
    "live over gathers": live("j += int(a[j])"),
    "changed in loops": lambda count: live("v# += x", "for k in 0..n {" * 4, "}" * 4 + "\n")(count),
    "variables and exits": live("v# += 1.0; if v# > 9.0 { break }", "loop limit 2 {", "}\n"),
    "locals": repeated("let t = [x; 40]; t[j & 31] = 1.0; x = t[(j + 1) & 31]"),
    "small arrays": repeated("let t = [x; 16]; t[j & 15] = 1.0; x = t[(j + 1) & 15]"),
    "matrices": repeated("let m = mat4(x); m = m * m; x = m[j & 3].x"),
    "float scatters": repeated("h[j & 3].add(f64(x))", "let h = scatter(f64, sum, 4)"),
    "small scatters": repeated("h[j & 3].add(j)", "let h = scatter(i32, sum, 4)"),
    "many scatters": written("h#[j & 3].add(j)", "let h# = scatter(i32, max, 4)"),
    "large scatters": repeated("h[j & 3].add(j)", "let h = scatter(i32, sum, 9999)"),
    "emits": repeated("e.add(mat4(x))", "let e = emit(mat4)"),
    "many outputs": written("p#[i] = x", "let p# = output(f32)"),
    "many reductions": written("r#.add(x)", "let r# = reduce(f32, argmax)"),
    "many sums": written("r#.add(x * #.0)", "let r# = reduce(f32, sum)"),
    "many scans": written("s#.add(x)", "let s# = scan(f32, sum)"),
    "many emitters": written("e#.add(x)", "let e# = emit(f32)"),
    "a wide reduction": lambda count: kernel(f"r.add([x; {count}])", f"let r = reduce([f32; {count}], sum)"),
    "a wide argmax": lambda count: kernel("", f"let r = reduce([f32; {count}], argmax)"),
}
