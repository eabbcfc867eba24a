"""Installs the build, moves the installed tree, and uses it as a user would."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
BUILD = os.environ["BRIDLE_BUILD"]
VERSION = os.environ["BRIDLE_VERSION"]
CMAKE = os.environ["CMAKE"]
MAJOR, MINOR, _ = VERSION.split(".")

C_EXAMPLE = CHECKOUT / "examples/first_program.c"
CPP_EXAMPLE = CHECKOUT / "examples/first_program.cpp"
# Each of 3 elements: itself, its output, a read, a root at 4, a product and an assignment.
EXAMPLE_OUTPUT = "6 after 27 ops\n"
STRICT = ["-Wall", "-Wextra", "-Wno-missing-field-initializers", "-pedantic", "-Werror"]


def call(*command, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    call(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def library(prefix):
    (found,) = prefix.rglob("libbridle.so")
    return found


def configure(folder, source, **settings):
    settings |= {"SOURCE": source, "LANGUAGE": "C" if source.suffix == ".c" else "CXX"}
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    call(CMAKE, "-S", HERE / "consumer", "-B", folder, "-G", "Ninja", *definitions)


def pkg_config(library, *options):
    return shlex.split(call("pkg-config", *options, "bridle", PKG_CONFIG_PATH=library.parent / "pkgconfig"))


@pytest.mark.parametrize("source", [C_EXAMPLE, CPP_EXAMPLE], ids=["c", "cpp"])
def test_find_package(prefix, tmp_path, source):
    configure(tmp_path, source, CMAKE_PREFIX_PATH=prefix, WANTED=f"{MAJOR}.{MINOR}")
    assert f"Bridle_DIR:PATH={prefix}" in (tmp_path / "CMakeCache.txt").read_text()
    call(CMAKE, "--build", tmp_path)
    assert call(tmp_path / "program") == EXAMPLE_OUTPUT


def test_find_package_refuses_an_older_copy(prefix, tmp_path):
    with pytest.raises(AssertionError, match="compatible\\s+with\\s+requested\\s+version"):
        configure(tmp_path, C_EXAMPLE, CMAKE_PREFIX_PATH=prefix, WANTED=f"{MAJOR}.{int(MINOR) + 1}")


@pytest.mark.parametrize(
    ("compiler", "standard", "source", "output"),
    [
        ("CC", "c99", C_EXAMPLE, EXAMPLE_OUTPUT),
        ("CXX", "c++20", HERE / "catch_error.cpp", "42\ncompile_error in line 2\nover_budget\n"),
    ],
    ids=["c", "cpp"],
)
def test_pkg_config(library, tmp_path, compiler, standard, source, output):
    assert pkg_config(library, "--modversion") == [VERSION]
    own_flags = [f"-std={standard}", "-fvisibility=hidden", *STRICT, *shlex.split(os.environ["CFLAGS"])]
    program = tmp_path / "program"
    call(os.environ[compiler], *own_flags, source, "-o", program, *pkg_config(library, "--cflags", "--libs"))
    assert call(program, LD_LIBRARY_PATH=library.parent) == output


def test_add_subdirectory(tmp_path):
    """The library itself is not built again, which would take minutes."""
    configure(tmp_path, C_EXAMPLE, CHECKOUT=CHECKOUT, BRIDLE_LLVM="OFF", BRIDLE_VULKAN="OFF")
    commands = call("ninja", "-C", tmp_path, "-t", "commands", "program").splitlines()
    assert "libbridle.so" in commands[-1]
    call("ninja", "-C", tmp_path, f"{C_EXAMPLE}^")
    assert not (tmp_path / "bridle/tests").exists()
    call(CMAKE, "--install", tmp_path, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_the_program_runs_with_the_library_beside_it(prefix, library, tmp_path):
    program = prefix / "bin/bridle"
    loaded = re.search(r"libbridle\S* => (.*) \(", call("ldd", program))[1]
    assert Path(loaded).resolve() == library.resolve()
    kernel = tmp_path / "sum.bridle"
    kernel.write_text("let total = reduce(i32, sum)\nfn element(i) { total.add(i) }")
    report = json.loads(call(program, "run", kernel, "--shape", "101", "--json"))
    assert report["results"]["total"]["values"] == [5050]


def test_nothing_refers_to_the_checkout(prefix, library):
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(CHECKOUT) not in path.read_text()
    for path in [library, prefix / "bin/bridle"]:
        assert BUILD not in call("readelf", "--dynamic", path)


def test_the_library_is_versioned_and_needs_no_llvm_or_vulkan(library):
    assert library.resolve().name == f"libbridle.so.{VERSION}"
    dynamic = call("readelf", "--dynamic", library, LC_ALL="C")
    assert "soname: [libbridle.so.0]" in dynamic
    assert not re.search("libLLVM|libvulkan", dynamic)


def test_the_library_exports_the_api_and_nothing_else(prefix, library):
    lines = call("nm", "--dynamic", "--demangle", "--defined-only", library).splitlines()
    # Some linkers also list the versions' own names, as absolute symbols.
    symbols = [line.split(" ", 2)[2].split("@@") for line in lines if line.split()[1] != "A"]

    c_header = (prefix / "include/bridle/bridle.h").read_text()
    c_functions = set(re.findall(r"\b(bridle_\w+)\(", c_header))
    assert {name for name, version in symbols if version == "BRIDLE_C"} == c_functions
    # A name may be added to this list, but never taken out.
    assert c_functions == set((HERE / "c_symbols.txt").read_text().split())

    headers = "".join(path.read_text() for path in prefix.glob("include/bridle/*.hpp"))
    classes = "|".join(re.findall(r"(?:class|struct) BRIDLE_API (\w+)", headers))
    functions = "|".join(re.findall(r"^BRIDLE_API .*?(\w+)\(", headers, re.MULTILINE))
    member = r"(~?\w+|operator\W+)"
    public = re.compile(
        rf"bridle::(({classes})::{member}|{functions})(\[abi:\w+\])?\(.*"
        rf"|(typeinfo|typeinfo name|vtable) for bridle::({classes})"
    )
    others = [(name, version) for name, version in symbols if version != "BRIDLE_C"]
    assert [name for name, _ in others if not public.fullmatch(name)] == []
    assert {version for _, version in others} == {f"BRIDLE_CXX_{MAJOR}.{MINOR}"}
