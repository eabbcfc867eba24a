"""Records come from NumPy's structured arrays and go back to them, whole or field by field."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from runner import assert_same

STRUCTS = "struct Life { age: u8, span: f64 }\nstruct P { pos: vec3, life: Life, id: i64, alive: bool }\n"
LIFE = [("age", "u1"), ("span", "f8")]
P = np.dtype([("pos", "f4", 3), ("life", LIFE), ("id", "i8"), ("alive", "?")])
FIELDS = ["pos", "life.age", "life.span", "id", "alive"]


def copier(bridle, type="P", structs=STRUCTS):
    return bridle.kernel("o[i] = a[i]", top=structs, a=f"input({type})", o=f"output({type})")


def filled(dtype, shape=5):
    """No two values of a field are alike, unless its type is small."""

    def fill(part):
        for name in part.dtype.names or []:
            fill(part[name])
        if part.dtype.kind in "biuf":
            part[...] = random.integers(0, 2 if part.dtype.kind == "b" else 100, part.shape)

    random = np.random.default_rng(1)
    array = np.zeros(shape, dtype)
    fill(array)
    return array


def as_declared(array):
    declared = np.zeros(array.shape, P)
    for name in ["pos", "id", "alive"]:
        declared[name] = array[name]
    for name in ["age", "span"]:
        declared["life"][name] = array["life"][name]
    return declared


def copied(bridle, *words, **kernel):
    bridle.json("run", copier(bridle, **kernel), "a=a.npy", *words, "-o", "o=o.npy")
    return np.load("o.npy", max_header_size=10**6)


def write_raw(descr, shape="(1,)"):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".encode()
    Path("a.npy").write_bytes(b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header + bytes(256))


@pytest.mark.parametrize("shape", [(), (0,), (1,), (5,), (3, 0), (2, 3, 4), (700_001,)])
@pytest.mark.parametrize("order", "CF")
def test_records_come_back_as_they_were(bridle, shape, order):
    array = filled(P, shape)
    np.save("a.npy", array.copy(order))
    result = copied(bridle)
    assert result.dtype == P
    assert_same(result, array)


LAYOUTS = {
    "aligned": np.dtype(P.descr, align=True),
    "byte-swapped": P.newbyteorder(),
    "reordered": [("alive", "?"), ("id", ">i8"), ("life", LIFE[::-1]), ("pos", "<f4", 3)],
    "converted": [("pos", "f8", 3), ("life", [("age", "i8"), ("span", "f2")]), ("id", "u1"), ("alive", "?")],
    "offsets": {
        "names": P.names,
        "formats": [P[name] for name in P.names],
        "offsets": [3, 21, 40, 77],
        "itemsize": 101,
    },
    "titles": [(("where it is", "pos"), "f4", 3), *P.descr[1:]],
    "extra fields": [
        ("name", "U5"),
        ('it\'s \\ "odd"', "S3", (2, 2)),
        ("when", "M8[ms]"),
        *P.descr[:2],
        ("inner", [("z", "c16"), ("id", "m8")], 2),
        ("none", "f4", 0),
        ("long", np.longdouble),
        *P.descr[2:],
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fields_are_found_by_name(bridle, layout):
    array = filled(LAYOUTS[layout])
    np.save("a.npy", array)
    assert_same(copied(bridle), as_declared(array))


@pytest.mark.parametrize(
    ("version", "extra"), [((1, 0), "é"), ((2, 0), "x" * 70_000), ((3, 0), "質量")], ids="123"
)
def test_each_header_version_holds_records(bridle, version, extra):
    array = filled([(extra, "i2"), *P.descr])
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    assert_same(copied(bridle), as_declared(array))


def test_a_long_header_is_written_as_version_2(bridle):
    names = [f"{'field' * 100}{k}" for k in range(140)]
    array = filled([(name, "u1") for name in names])
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, array, (2, 0))
    assert_same(copied(bridle, structs=f"struct P {{ {', '.join(f'{name}: u8' for name in names)} }}"), array)
    assert Path("o.npy").read_bytes()[6] == 2
    assert np.load("o.npy", mmap_mode="r", max_header_size=10**6).offset % 64 == 0


def test_an_array_of_records_gives_its_axes_to_each_field(bridle):
    structs = (
        "struct Leg { foot: vec2, load: i16 }\nstruct P { legs: [Leg; 4], turn: mat3, grid: [[u8; 2]; 3] }"
    )
    leg = [("foot", "f4", 2), ("load", "i2")]
    array = filled([("legs", leg, 4), ("turn", "f4", (3, 3)), ("grid", ("u1", 2), 3)])
    np.save("a.npy", array)
    result = copied(bridle, structs=structs)
    for name in ["foot", "load"]:
        assert_same(result["legs"][name], array["legs"][name])
    for name in ["turn", "grid"]:
        assert_same(result[name], array[name])
    os.replace("o.npy", "a.npy")
    assert_same(copied(bridle, structs=structs), result)


def test_fields_are_bound_one_by_one(bridle):
    array = filled(P)
    parts = {"a.pos": array["pos"], "a.life": array["life"], "a.id": array["id"], "a.alive": array["alive"]}
    assert_same(bridle.run(copier(bridle), on=["auto"], **parts)["o"], array)
    np.save("id.npy", array["id"])
    assert bridle.json("check", "k.bridle", "a.id=id.npy")["missing"] == [
        f"a.{f}" for f in FIELDS if f != "id"
    ]


@pytest.mark.parametrize("dtype", [P, [field for field in P.descr if field[0] != "id"]])
def test_a_fields_own_file_comes_before_its_records(bridle, dtype):
    np.save("a.npy", filled(dtype))
    np.save("id.npy", np.arange(5) - 9)
    result = copied(bridle, "a.id=id.npy")
    assert_same(result["id"], np.arange(5) - 9)
    assert_same(result["pos"], filled(dtype)["pos"])


def test_fields_are_written_one_by_one_and_the_rest_printed(bridle):
    array = filled(P)
    np.save("a.npy", array)
    call = ["run", copier(bridle), "a=a.npy", "-o", "o.pos=pos.npy", "-o", "o.life=life.npy"]
    results = bridle.json(*call)["results"]
    assert_same(np.load("pos.npy"), array["pos"])
    assert_same(np.load("life.npy"), array["life"])
    assert results.keys() == {f"o.{field}" for field in FIELDS}
    assert results["o.pos"] == {"type": "f32", "shape": [5, 3], "file": "pos.npy"}
    assert results["o.life.age"] == {"type": "u8", "shape": [5], "file": "life.npy"}
    assert results["o.id"]["values"] == array["id"].tolist()
    assert bridle.text(*call).stdout.startswith("o: {id: i64, alive: bool} 5\n")


def test_records_are_printed_one_to_a_line(bridle):
    np.save(
        "a.npy", np.array([((1, 2, 0.5), (3, 0.1), -7, True), ((0, 0, 0), (255, np.inf), 2**62, False)], P)
    )
    assert bridle.text("run", copier(bridle), "a=a.npy").stdout.splitlines() == [
        "o: {pos: f32 3, life.age: u8, life.span: f64, id: i64, alive: bool} 2",
        "[{pos: [1.0, 2.0, 0.5], life.age: 3, life.span: 0.1, id: -7, alive: true},",
        f" {{pos: [0.0, 0.0, 0.0], life.age: 255, life.span: inf, id: {2**62}, alive: false}}]",
    ]
    np.save("a.npy", filled(P, 1000))
    lines = bridle.text("run", "k.bridle", "a=a.npy").stdout.splitlines()
    assert (len(lines), lines[4]) == (8, " ...,")


@pytest.mark.parametrize(
    ("dtype", "parts"),
    [
        (P.descr[1:], ["`a.npy`", "no field `pos`", "life, id, alive"]),
        ([P.descr[0], ("life", [("age", "u1")]), *P.descr[2:]], ["no field `span`", "`a.life.span`"]),
        ([P.descr[0], ("life", "f4"), *P.descr[2:]], ["`a.life` takes records"]),
        ([*P.descr[:2], ("id", "U4"), P.descr[3]], ["`<U4` in `id`", "`a.id`"]),
        ([*P.descr[:2], ("id", LIFE), P.descr[3]], ["records of {age, span} in `id`"]),
        ([("pos", "f4", 2), *P.descr[1:]], ["`a.pos`"]),
        ([("pos", "f4"), *P.descr[1:]], ["`a.pos`"]),
        ([*P.descr[:2], ("id", "i8", 2), P.descr[3]], ["`a.id`"]),
        ([*P.descr[:3], ("alive", "i4")], ["`a.alive`", "`a.npy`", "cannot hold"]),
        ("f4", ["plain f32", "a.pos=FILE"]),
    ],
)
def test_a_field_that_is_missing_or_unfit_is_named(bridle, dtype, parts):
    np.save("a.npy", filled(dtype))
    message = bridle.fails("run", copier(bridle), "a=a.npy", "-o", "o=o.npy")
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["a.poss=a.npy"], "a.pos, a.life.age"),
        (["a.pos.x=a.npy"], "`a.pos.x`"),
        (["a.=a.npy"], "`a.`"),
        (["a=a.npy", "-o", "o.lif=o.npy"], "`o.lif`"),
        (["a=a.npy", "-o", "o=o.png"], "`o.png` cannot hold records"),
        (["a=a.npy", "-o", "o.id=o.npy", "-o", "o.pos=o.npy"], "both"),
        (["a=a.npy", "a.id=short.npy"], "`a.id`"),
    ],
)
def test_a_mistake_with_a_dotted_name_is_named(bridle, words, named):
    np.save("a.npy", filled(P))
    np.save("short.npy", np.arange(4))
    assert named in bridle.fails("run", copier(bridle), *words)


HOSTILE = {
    "deep records": "[('x', " * 100_000,
    "deep tuples": "(" * 1_000_000,
    "a huge field": "[('x', '<f4', (4611686018427387904,))]",
    "huge fields": "[('y', '|V9223372036854775807'), ('x', '<f4')]",
    "huge text": "[('y', '<U4611686018427387904'), ('x', '<f4')]",
    "huge padding": "[('', '|V1000000000000'), ('x', '<f4')]",
    "negative padding": "[('', '|V-4'), ('x', '<f4')]",
    "a negative length": "[('x', '<f4', (-1,))]",
    "too many axes": f"[('x', '<f4', ({'1,' * 64}))]",
    "a name twice": "[('x', '<f4'), ('x', '<f4')]",
    "an open string": "[('x\\",
    "no type": "[('x', '')]",
    "no fields": "[]",
    "many fields": "[" + "('y', '|V0')," * 300_000 + "]",
    "too many fields": "[" + "('y', '|V0')," * 400_000 + "('x', '<f4')]",
    "a line break": "[('\n\x1b', '<f4')]",
    "objects": "[('x', '<f4'), ('y', '|O')]",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_header_is_a_short_error(bridle, name):
    write_raw(HOSTILE[name])
    message = bridle.fails("run", copier(bridle, structs="struct P { x: f32 }"), "a=a.npy")
    assert "`a.npy`" in message
    assert len(message) < 200


def test_records_that_are_cut_short_are_refused(bridle):
    np.save("a.npy", filled(P))
    os.truncate("a.npy", os.path.getsize("a.npy") - 1)
    assert "holds 4 of its 5 records" in bridle.fails("run", copier(bridle), "a=a.npy")


def test_inout_records_are_updated_in_their_file(bridle):
    array = filled(np.dtype(P.descr, align=True))
    np.save("p.npy", array)
    bridle.json("run", bridle.kernel("p[i].id += 1", top=STRUCTS, p="inout(P)"), "p=p.npy", "-o", "p=p.npy")
    array["id"] += 1
    assert_same(np.load("p.npy"), array)


def test_an_inouts_file_never_loses_a_field(bridle):
    records = np.zeros(3, [("id", "i4"), ("hp", "i4"), ("note", "U4")])
    np.save("p.npy", records)
    kernel = bridle.kernel("p[i].id += 1", top="struct Q { id: i32, hp: i32 }\n", p="inout(Q)")
    for output, lost in [("p=p.npy", "p.note"), ("p.id=./p.npy", "p.hp")]:
        report = bridle.json("run", kernel, "p=p.npy", "-o", output, status="bad_input")
        assert f"would lose its field `{lost}`" in report["message"]
    assert np.load("p.npy").dtype == records.dtype
    bridle.json("run", kernel, "p=p.npy", "-o", "p=other.npy")
    assert np.load("other.npy").dtype.names == ("id", "hp")
