"""An output appears only after a successful run, and whole; nothing else is left or harmed."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

NOISE = "let h = i * 747796405\nh = (h ^ (h >> 13)) * 1274126177\no[i] = (h >> 16) & 255"


def two_outputs(bridle, more=""):
    return bridle.kernel(f"o[i] = i\np[i] = -i\n{more}", o="output(i32)", p="output(i32)")


def test_each_output_goes_where_it_is_sent(bridle):
    results = bridle.json("run", two_outputs(bridle), "--shape", "3", "-o", "p=p.npy")["results"]
    assert results == {
        "o": {"type": "i32", "shape": [3], "values": [0, 1, 2], "abridged": False},
        "p": {"type": "i32", "shape": [3], "file": "p.npy"},
    }
    assert np.load("p.npy").tolist() == [0, -1, -2]
    assert sorted(os.listdir()) == ["k.bridle", "p.npy"]


@pytest.mark.parametrize(
    ("more", "options", "status"),
    [("loop limit 1 { }", [], "loop_limit"), ("", ["--budget", "1"], "over_budget")],
)
def test_a_failed_run_changes_nothing(bridle, more, options, status):
    Path("o.npy").write_text("precious")
    kernel = two_outputs(bridle, more)
    bridle.fails("run", kernel, "--shape", "3", "-o", "o=o.npy", "-o", "p=p.npy", *options, status=status)
    assert Path("o.npy").read_text() == "precious"


def test_an_output_may_replace_its_input(bridle):
    np.save("a.npy", np.arange(100_000, dtype=np.int32))
    os.chmod("a.npy", 0o660)
    kernel = bridle.kernel("o[i] = a[len(a) - 1 - i]", a="input(i32)", o="output(i32)")
    bridle.json("run", kernel, "a=a.npy", "-o", "o=a.npy", umask=0o077)
    np.testing.assert_array_equal(np.load("a.npy"), np.arange(100_000)[::-1])
    assert os.stat("a.npy").st_mode & 0o777 == 0o660
    assert sorted(os.listdir()) == ["a.npy", "k.bridle"]


def test_a_new_file_follows_links_and_the_umask(bridle):
    os.mkdir("store")
    os.symlink("store/real.npy", "o.npy")
    bridle.json("run", bridle.counter(), "--shape", "2", "-o", "o=o.npy", umask=0o027)
    assert os.path.islink("o.npy")
    assert np.load("store/real.npy").tolist() == [0, 1]
    assert os.stat("store/real.npy").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("alias", ["o.npy", "./o.npy", "folder/../o.npy", "link.npy"])
def test_two_outputs_cannot_share_a_file(bridle, alias):
    os.mkdir("folder")
    os.symlink("o.npy", "link.npy")
    assert f"`{alias}`" in bridle.fails(
        "run", two_outputs(bridle), "--shape", "3", "-o", "o=o.npy", "-o", f"p={alias}"
    )


@pytest.mark.parametrize(
    "path", ["missing/p.npy", "k.bridle/p.npy", "folder.npy", "pipe.npy", "circle.npy", "p" * 300 + ".npy"]
)
def test_an_unwritable_destination_is_found_before_the_run(bridle, path):
    os.mkdir("folder.npy")
    os.mkfifo("pipe.npy")
    os.symlink("circle.npy", "circle.npy")
    kernel = two_outputs(bridle, "loop limit 1 { }")
    assert f"cannot write `{path}`" in bridle.fails(
        "run", kernel, "--shape", "3", "-o", "o=o.npy", "-o", f"p={path}"
    )


@pytest.mark.parametrize("path", ["big.npy", "big.png"])
def test_running_out_of_space_changes_nothing(bridle, path):
    def allow_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    for name in ["small.png", path]:
        Path(name).write_text("precious")
    kernel = bridle.kernel(NOISE, blank="output(i32)", o="output(i32)")
    call = ["run", kernel, "--shape", "500x500", "-o", "blank=small.png", "-o", f"o={path}"]
    assert f"cannot write `{path}`" in bridle.fails(*call, status="io_error", preexec_fn=allow_small_files)


def test_results_that_cannot_be_printed_are_a_failure(bridle):
    with open("/dev/full", "w") as full:
        call = [bridle.program, "run", bridle.counter(), "--shape", "3"]
        done = subprocess.run(call, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "standard output" in done.stderr


@pytest.mark.parametrize("dies", [True, False], ids=["by default", "with the signal ignored"])
def test_a_closed_pipe_leaves_whole_files(bridle, dies):
    reader, writer = os.pipe()
    os.close(reader)
    Path("o.npy").write_text("earlier")
    call = [bridle.program, "run", bridle.counter(), "--shape", "3", "-o", "o=o.npy", "--json"]
    done = subprocess.run(call, stdout=writer, stderr=subprocess.PIPE, text=True, restore_signals=dies)
    os.close(writer)
    assert done.returncode == (-signal.SIGPIPE if dies else 1)
    assert dies or "standard output" in done.stderr
    assert sorted(os.listdir()) == ["k.bridle", "o.npy"]
    assert np.load("o.npy").tolist() == [0, 1, 2]
