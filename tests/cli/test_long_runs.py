"""A long run can be interrupted in every phase, and shows its progress on a terminal only."""

import contextlib
import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

ENDLESS = "for k in 0..1000000000 { o[i] = o[i] * o[i] + k }"
ERASE = b"\r\x1b[K"


@contextlib.contextmanager
def started(bridle, *words, number=signal.SIGINT, **options):
    options = {
        "stdout": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL),
    } | options
    with subprocess.Popen([bridle.program, *words], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(process, ready):
    while not ready(process.pid):
        assert process.poll() is None
        time.sleep(0.002)


def has_worked(seconds):
    def ready(pid):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12]) >= seconds * os.sysconf("SC_CLK_TCK")

    return ready


def interrupt(bridle, call, ready, number=signal.SIGINT, **options):
    """Sends the signal once `ready(pid)`, and checks the answer and that the folder is as it was."""
    Path("o.png").write_text("precious")
    before = bridle.files()
    with started(bridle, *call, "-o", "o=o.png", "--json", number=number, **options) as process:
        wait_until(process, ready)
        process.send_signal(number)
        process.wait(timeout=300)
        report = json.load(process.stdout)
    assert (report["status"], process.returncode) == ("cancelled", 1)
    assert bridle.files() == before
    return report


@pytest.mark.parametrize(
    ("number", "device"), [(signal.SIGINT, "cpu"), (signal.SIGTERM, "interp"), (signal.SIGHUP, "auto")]
)
def test_a_signal_cancels_the_job_itself(bridle, number, device):
    call = ["run", bridle.kernel(ENDLESS, o="output(i32)"), "--shape", "1000x1000", "--device", device]
    # Only the job knows its work. On a busy machine the process may end before the job has reported.
    assert any("work" in interrupt(bridle, call, has_worked(0.2), number) for _ in range(5))


def test_ctrl_c_while_waiting_for_the_source(bridle):
    def is_watching(pid):
        return len(os.listdir(f"/proc/{pid}/task")) > 1

    interrupt(bridle, ["run", "/dev/stdin", "--shape", "9x9"], is_watching, stdin=subprocess.PIPE)


def test_ctrl_c_while_reading_a_table(bridle):
    # A half is the slowest type to read.
    Path("a.csv").write_text("0.1,0.2,0.3\n" * 3_000_000)
    kernel = bridle.kernel("", a="input(f16)", o="output(u8)")
    assert "work" not in interrupt(bridle, ["run", kernel, "a=a.csv", "--shape", "9x9"], has_worked(0.1))


def test_ctrl_c_while_making_native_code(bridle):
    Path("a.csv").write_text("0\n")
    kernel = bridle.kernel("o[i] = a[o[i]]\n" * 500 + ENDLESS, a="input(i32)", o="output(i32)")
    call = ["run", kernel, "a=a.csv", "--shape", "9x9", "--device", "cpu"]
    # On a quick machine the code is soon made, and then the job itself reports.
    interrupt(bridle, call, has_worked(0.3))


def test_ctrl_c_while_writing(bridle):
    def starts_as_png(path):
        with path.open("rb") as file:
            return file.read(4) == b"\x89PNG"

    def is_writing(pid):
        try:
            links = Path(f"/proc/{pid}/fd").iterdir()
            return any(starts_as_png(link) for link in links if link.is_file())
        except FileNotFoundError:
            return False

    # Noise is slow to compress, which keeps the unfinished file open for seconds.
    noise = "let h = i * 747796405\nh = (h ^ (h >> 13)) * 1274126177\no[i] = (h >> 16) & 255"
    interrupt(bridle, ["run", bridle.kernel(noise, o="output(i32)"), "--shape", "8000x8000"], is_writing)


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        self.shown = b""

    def read(self, seconds=0):
        while select.select([self.screen], [], [], seconds)[0]:
            self.shown += os.read(self.screen, 4096)
            seconds = 0
        return self.shown

    def wait_for(self, process, pattern):
        wait_until(process, lambda _: re.search(pattern, self.read()))


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen)
    os.close(terminal.device)


def long_run(bridle):
    """Hours of short elements."""
    body = "let x = u32(i)\nfor k in 0..1000 { x = x * x + 1 }\no.add(x)"
    return ["run", bridle.kernel(body, "i: i64", o="reduce(u32, max)"), "--shape", "1e12", "--threads", "1"]


def test_progress_is_drawn_on_a_terminal_and_erased(bridle, terminal):
    with started(bridle, *long_run(bridle), stderr=terminal.device) as process:
        terminal.wait_for(
            process, rb"\r0% of 1000000000000 elements, \S+ ops, about \d+ (s|min|h) left\x1b\[K"
        )
        termios.tcsetwinsize(terminal.device, (24, 10))
        terminal.wait_for(process, rb"\r0% of 100\x1b\[K")
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=300)[0], process.returncode) == (b"", 1)
    terminal.read(seconds=1)
    drawn, _, rest = terminal.shown.rpartition(ERASE)
    assert b"\n" not in drawn
    assert rest.startswith(b"cancelled: ")


def test_a_run_on_a_terminal_gives_its_results_and_failures(bridle, terminal):
    call = ["run", bridle.counter(), "--shape", "3"]
    for words, answer in [([], (b"o: i32 3\n[0, 1, 2]\n", 0)), (["--budget", "1"], (b"", 1))]:
        with started(bridle, *call, *words, stderr=terminal.device) as process:
            assert (process.communicate(timeout=300)[0], process.returncode) == answer


@pytest.mark.parametrize("why", ["json", "pipe", "dumb"])
def test_progress_leaves_no_trace_elsewhere(bridle, terminal, monkeypatch, why):
    if why == "dumb":
        monkeypatch.setenv("TERM", "dumb")
    words = ["--json"] if why == "json" else []
    stderr = subprocess.STDOUT if why == "pipe" else terminal.device
    with started(bridle, *long_run(bridle), *words, stderr=stderr) as process:
        wait_until(process, has_worked(0.8))
        process.send_signal(signal.SIGINT)
        printed = process.communicate(timeout=300)[0] + terminal.read(seconds=0.1)
    assert b"cancelled" in printed
    assert b"%" not in printed
    assert b"\x1b" not in printed
