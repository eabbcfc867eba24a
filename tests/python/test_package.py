"""What is installed, and the manual's examples."""

import importlib.metadata
import json
import re
import subprocess
import sys
from pathlib import Path

import bridle
import numpy as np
import pytest
from samples import ROOT, same

from examples import run_examples

PACKAGE = Path(bridle.__file__).parent


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_it_is_installed_outside_the_checkout():
    assert not PACKAGE.is_relative_to(ROOT)
    assert bridle.__version__ == importlib.metadata.version("bridle")


def test_it_needs_only_the_libraries_that_every_linux_has():
    usual = {"libc", "libm", "libstdc++", "libgcc_s", "libz"}
    for binary in PACKAGE / "bin" / "bridle", *PACKAGE.glob("*.so"):
        needed = re.findall(r"(\S+?)\.so\S* => (\S+)", output_of("ldd", binary))
        assert {name for name, path in needed if not path.startswith(str(PACKAGE.parent))} <= usual
        assert needed


@pytest.mark.parametrize(
    "command", [[Path(sys.executable).with_name("bridle")], [sys.executable, "-m", "bridle"]]
)
def test_the_command(command, tmp_path):
    reply = output_of(*command, "eval", "x * 7", "x=6", "-o", tmp_path / "o.npy", "--device", "cpu", "--json")
    assert json.loads(reply)["status"] == "ok"
    assert np.load(tmp_path / "o.npy") == 42
    assert subprocess.run([*command, "eval", "1 +"], capture_output=True).returncode == 2


def test_a_type_checker_sees_the_types(tmp_path):
    program = """import bridle
kernel = bridle.compile("")
work: int = kernel.run(budget=1).work
kernel.run(origin="me")
kernel.check().cost"""
    ended = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "-c", program],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert re.findall(r"<string>:(\d+): error", ended.stdout) == ["4", "5"]


def test_a_source_build_names_the_packages_that_it_lacks(tmp_path):
    hidden = [f"-Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "LLVM")]
    command = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", ROOT]
    ended = subprocess.run(
        [*command, f"-Cbuild-dir={tmp_path}", *hidden], capture_output=True, text=True, cwd=tmp_path
    )
    assert ended.returncode != 0
    assert "apt-get install libfmt-dev llvm-19-dev\n" in ended.stdout + ended.stderr


def test_the_manuals_pipeline():
    step = bridle.compile((ROOT / "examples" / "life.bridle").read_text())
    blinker = np.pad(np.ones((1, 3), "u1"), 3)
    _, names = run_examples(ROOT / "docs" / "pipelines.md", bridle=bridle, step=step, start=blinker)
    same(names["end"], blinker)


def test_the_manuals_examples():
    count, names = run_examples(ROOT / "docs" / "python.md")
    assert count >= 4
    np.testing.assert_allclose(names["wave"], 3 * np.sin(names["angles"]), atol=1e-6)
    same(names["ndvi"], [0.5, 0.0], "f8")
    same(names["heights"], [120, 80], "f4")
