"""Kernels and helpers that the package's tests share."""

import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import bridle
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]

SCALE = """
let a = input(f32)
let gain = param(f32, 2.0)
let o = output(f32)
fn element(i) { o[i] = a[i] * gain }
"""

# About an hour's work at the default, in elements of a millisecond or so.
SPIN = """
let n = param(i64, 100000000)
let a = input(u8, edge: zero)
let total = reduce(u32, max)
domain(n)
fn element(i: i64) {
  let x = u32(i) + u32(a[i])
  for k in 0..100000 { x = x * x + 1 }
  total.add(x)
}
"""
ENDLESS = {"a": np.zeros(1, np.uint8)}


def copier(name):
    return bridle.compile(f"let a = input({name})\nlet o = output({name})\nfn element(i) {{ o[i] = a[i] }}")


def same(actual, expected, dtype=None):
    np.testing.assert_array_equal(actual, np.asarray(expected, dtype), strict=True)


@contextmanager
def fails(status, match=None):
    with pytest.raises(bridle.Error, match=match) as caught:
        yield caught
    assert caught.value.status == status


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def run_program(text):
    """In a new interpreter, which must end well and in silence. Gives the words that it printed."""
    head = f"import bridle, os, sys, threading, time, numpy as np\nSCALE, SPIN = {SCALE!r}, {SPIN!r}\n"
    head += "ENDLESS = {'a': np.zeros(1, np.uint8)}\n"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", head + textwrap.dedent(text)]
    # `timeout` ends the program's forked children too.
    ended = subprocess.run(["timeout", "-s", "KILL", "60", *command], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.split()
