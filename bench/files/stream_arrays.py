"""Streams a .npy file and one ten times as large through a kernel, and compares time and private memory.

    .tools/venv/bin/python bench/files/stream_arrays.py [--megabytes N] [--program build/bridle]

A time is the least of several turns, from the start of the process to its end, with the input in the page
cache. Private memory is the most `RssAnon` seen in a turn of its own. The files go where TMPDIR says.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

TURNS = 5
KERNEL = "let a = input(f32)\nlet o = output(f32)\nfn element(i: i64) { o[i] = 2 * a[i] + 1 }\n"


def seconds_of(call: list[str], output: Path) -> float:
    output.unlink(missing_ok=True)  # Replacing a file waits for the disk.
    start = time.perf_counter()
    subprocess.run(call, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def private_mebibytes(call: list[str]) -> float:
    peak = 0
    with subprocess.Popen(call, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = max(peak, int(found[1]))
            time.sleep(0.002)
    return peak / 1024


def compare(program: Path, device: str, inputs: list[Path]) -> None:
    kernel, output = inputs[0].with_name("scale.bridle"), inputs[0].with_name("o.npy")
    kernel.write_text(KERNEL)
    words = ["-o", f"o={output}", "--device", device, "--device-memory", "64MiB", "--json"]
    calls = [[str(program), "run", str(kernel), f"a={path}", *words] for path in inputs]
    memory = [private_mebibytes(call) for call in calls]
    turns = [[seconds_of(call, output) for call in calls] for _ in range(TURNS)]
    output.unlink()
    small, large = (min(times) for times in zip(*turns, strict=True))
    print(f"{device:8}{small:10.3f}{large:10.3f}{large / small:8.1f}{memory[0]:12.0f}{memory[1]:12.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Streams a file, and one ten times as large.")
    parser.add_argument("--megabytes", type=int, default=100, help="of the smaller file")
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "bridle"
    )
    options = parser.parse_args()
    listed = json.loads(subprocess.check_output([options.program, "devices", "--json"]))["devices"]
    sizes = [options.megabytes, 10 * options.megabytes]
    print(f"Streaming {sizes[0]} MB and {sizes[1]} MB from file to file, with 64 MiB of a GPU:")
    print(f"{'device':8}{'small, s':>10}{'large, s':>10}{'ratio':>8}{'small, MiB':>12}{'large, MiB':>12}")
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Path(folder) / f"{size}.npy" for size in sizes]
        for path, size in zip(inputs, sizes, strict=True):
            np.save(path, np.broadcast_to(np.arange(250_000, dtype=np.float32), (size, 250_000)))
        for device in listed:
            if device["device"] in ["cpu", "gpu:0"] and not device["problem"]:
                compare(options.program, device["device"], inputs)


if __name__ == "__main__":
    main()
