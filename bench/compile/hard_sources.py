"""Grows each kind of hard source until it is refused, and gives the longest that any size took."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from source_kinds import NATIVE, READ, Maker, ending_in_a_mistake

PROGRAM = Path(__file__).parents[2] / "build/bridle"
STACK_BYTES = 512 << 10
PATIENCE_SECONDS = 5


class Outcome(NamedTuple):
    seconds: float
    mebibytes: int
    size: int
    status: str

    def __str__(self) -> str:
        return f"{1e3 * self.seconds:6.0f} ms {self.mebibytes:4} MiB at {self.size:<7} {self.status:17}"


def limit_process() -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, STACK_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE_SECONDS, PATIENCE_SECONDS))


def attempt(source: str, size: int, device: str, folder: Path) -> Outcome:
    """The whole process's CPU time, with an empty cache, on one element."""
    (folder / "k.bridle").write_text(source)
    command = [str(PROGRAM), "run", "k.bridle", "a=a.npy", "--origin", "ai", "--device", device, "--json"]
    with tempfile.TemporaryDirectory() as cache, (folder / "reply").open("w") as reply:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "MESA_SHADER_CACHE_DISABLE": "true"}
        process = subprocess.Popen(
            command, cwd=folder, stdout=reply, env=environment, preexec_fn=limit_process
        )
        _, ending, usage = os.wait4(process.pid, 0)
    status = (
        f"signal {os.WTERMSIG(ending)}"
        if os.WIFSIGNALED(ending)
        else json.loads((folder / "reply").read_text())["status"]
    )
    return Outcome(usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, size, status)


def grow(make: Maker, device: str, factor: float, folder: Path) -> list[Outcome]:
    outcomes: list[Outcome] = []
    size = 32
    while size <= 2**22 and len(source := make(size)) < 2**21:
        outcomes.append(attempt(source, size, device, folder))
        if outcomes[-1].status.startswith("signal") or "the most allowed" in (folder / "reply").read_text():
            break
        size = int(size * factor)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="all by default")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--factor", type=float, default=2, help="from each size to the next")
    options = parser.parse_args()
    print(f"{'':20}{'The slowest that ran':47}{'The slowest compile_error':47}The slowest other refusal")
    with tempfile.TemporaryDirectory() as name:
        np.save(Path(name) / "a.npy", np.zeros(1, np.float32))
        for kind, make in (READ | NATIVE).items():
            if options.kinds and kind not in options.kinds:
                continue
            outcomes = grow(make, options.device, options.factor, Path(name))
            outcomes += grow(ending_in_a_mistake(make), options.device, options.factor, Path(name))
            ran = [each for each in outcomes if each.status in ("ok", "out_of_bounds", "loop_limit")]
            mistaken = [each for each in outcomes if each.status == "compile_error"]
            refused = [each for each in outcomes if each not in ran + mistaken]
            slowest = "".join(f"{max(some, default='')!s:47}" for some in (ran, mistaken, refused))
            print(f"{kind:20}{slowest.rstrip()}", flush=True)


if __name__ == "__main__":
    main()
