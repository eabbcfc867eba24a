"""The manual's commands, as they are written. Its C and C++ are in tests/manual."""

import re
import shlex
from pathlib import Path

import numpy as np
from PIL import Image
from runner import ROOT

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCALE = "let a = input(f32); let o = output(f32); fn element(i) { o[i] = 2.0 * a[i] }"
# The files that the pages name without giving them.
KERNELS = {
    "wave": re.findall(r"```bridle\n(.*?)```", README, re.DOTALL)[1],
    "k": SCALE,
    "scale": SCALE,
    "spin": "let n = param(i32); let o = output(f32); fn element(i) { for k in 0..n { o[i] += 1.0 } }",
    "fee": "let price = input(f32); let side = input(i32); let qty = input(i32); fn element(i) {}",
    "fall": "let id = output(i32); let pos = output(vec2); fn element(i) { id[i] = i }",
    "blur": "let image = input(f32); let o = output(f32); fn element(y, x) { o[y, x] = image[y, x] }",
    "edges": "let o = input(f32); let edge = output(bool); fn element(y, x) { edge[y, x] = o[y, x] > 9.0 }",
    "count": "let edge = input(bool); let n = reduce(bool, sum); fn element(y, x) { n.add(edge[y, x]) }",
}


def blocks(page, language):
    fenced = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for marked, text in fenced if marked in language]


def commands():
    """A synopsis, which has its options in brackets, is no command."""
    for page in PAGES:
        for block in blocks(page, ("", "sh")):
            if "[options]" in block:
                continue
            for words in re.findall(
                r"^(?:\$ )?(?:\./dev(?= run)|(?:build/)?bridle) (.*)", block, re.MULTILINE
            ):
                yield shlex.split(words, comments=True)


def test_each_command_runs(bridle):
    for folder in ("examples", "bench"):
        Path(folder).symlink_to(ROOT / folder)
    for name, source in KERNELS.items():
        Path(f"{name}.bridle").write_text(source)
    cells = np.eye(8, dtype="u1")
    for name in ("a", "b", "huge", "angles", "start", "cells"):
        np.save(name, cells)
    for name in ("photo", "nir", "red"):
        Image.fromarray(cells + 1).save(f"{name}.png")
    Path("trades.csv").write_text("time,symbol,shares,price,Trade Price,side,qty\n1,0,5,2.5,2.5,BUY,5\n")
    Path("heights.csv").write_text("a\n1.5\n2.5\n")
    ran = 0
    for words in commands():
        if words == ["probe"]:  # It takes half a minute, and has tests of its own.
            continue
        done = bridle.text(*(word.replace("1080x1920", "9x16") for word in words))
        assert done.returncode == 0, (words, done.stderr)
        ran += 1
    assert ran >= 20


def test_the_readmes_picture_is_its_kernels(bridle):
    assert blocks(ROOT / "README.md", ("bridle",))[0] in (ROOT / "examples/julia.bridle").read_text()
    shown = np.asarray(Image.open(ROOT / "docs/images/julia.png"))
    got = bridle.run(ROOT / "examples/julia.bridle", "--shape", "360x720", on=["cpu"])
    np.testing.assert_array_equal(got["o"], shown)


def test_the_records_of_the_command_lines_page(bridle):
    [example] = blocks(ROOT / "docs/cli.md", ("python",))
    exec(example, {"np": np})
    kernel = bridle.kernel("p[i].id = i", top="struct P { pos: vec3, id: i32 }", p="inout(P)")
    bridle.json("run", kernel, "p=p.npy", "-o", "p=out.npy")
    assert np.load("out.npy")["id"].tolist() == list(range(1000))
