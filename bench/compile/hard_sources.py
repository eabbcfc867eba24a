"""Grows each kind of hard source up to each limit that it meets, and gives the longest times."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from source_kinds import NATIVE, READ, Maker, ending_in_a_mistake, kernel

PROGRAM = Path(__file__).parents[2] / "build/bridle"
# A host's small stack, and five seconds of patience.
LIMITED = ["sh", "-c", 'ulimit -s 512; ulimit -t 5; exec "$@"', "sh"]
FIRST_SIZE = 4
LARGEST_SIZE = 2**22
SOURCE_BYTES = 2**21
SLOW_REFUSAL_SECONDS = 0.075
RAN, REFUSED, DECLINED, KILLED = "ran", "was refused", "was declined", "was killed"
GROUPS = {"ok": RAN, "out_of_bounds": RAN, "loop_limit": RAN, "unsupported": DECLINED, "killed": KILLED}


class Outcome(NamedTuple):
    seconds: float
    mebibytes: int
    size: int
    status: str
    limit: str  # The one that it passed, if any.

    @property
    def group(self) -> str:
        return GROUPS.get(self.status, REFUSED)

    def __str__(self) -> str:
        return f"{1e3 * self.seconds:5.0f} ms {self.mebibytes:4} MiB at {self.size:<7}"


class Trials(NamedTuple):
    device: str
    cache: str  # It keeps a GPU's self-test. No two sources are alike, so it has no code for them.

    def run(self, source: str, size: int) -> Outcome:
        """A slow refusal is the median of three, since a busy machine easily adds half to so short a time."""
        first = self.run_once(source, size)
        if first.group != REFUSED or first.seconds < SLOW_REFUSAL_SECONDS:
            return first
        return sorted([first, self.run_once(source, size), self.run_once(source, size)])[1]

    def run_once(self, source: str, size: int) -> Outcome:
        """The whole process's CPU time, on one element."""
        command = [
            str(PROGRAM),
            "run",
            "k.bridle",
            "a=a.npy",
            "--origin",
            "ai",
            "--device",
            self.device,
            "--json",
        ]
        if self.device.startswith("gpu"):
            command += ["--force", "dispatch=compiled_pipeline"]
        environment = os.environ | {
            "XDG_CACHE_HOME": self.cache,
            "MESA_SHADER_CACHE_DISABLE": "true",
            "__GL_SHADER_DISK_CACHE": "0",
        }
        with tempfile.TemporaryDirectory() as name, (Path(name) / "reply").open("w+") as reply:
            (Path(name) / "k.bridle").write_text(source)
            np.save(Path(name) / "a.npy", np.zeros((1, 1) if "element(y, i)" in source else 1, np.float32))
            process = subprocess.Popen(LIMITED + command, cwd=name, stdout=reply, env=environment)
            _, ending, usage = os.wait4(process.pid, 0)
            reply.seek(0)
            text = reply.read()
        status = "killed" if os.WIFSIGNALED(ending) else json.loads(text)["status"]
        limit = re.search(r"the most allowed[^\"]*", text)
        seconds = usage.ru_utime + usage.ru_stime
        return Outcome(seconds, usage.ru_maxrss >> 10, size, status, limit[0] if limit else "")

    def grow(self, make: Maker) -> list[Outcome]:
        """Quadruples the size, and closes in on each one at which the outcome changes."""
        outcomes: list[Outcome] = []
        size = FIRST_SIZE
        while size <= LARGEST_SIZE and len(source := make(size)) < SOURCE_BYTES:
            larger = self.run(source, size)
            outcomes += [*(self.between(make, outcomes[-1], larger) if outcomes else []), larger]
            if larger.group == KILLED or (larger.group == REFUSED and larger.limit):
                break
            size *= 4
        return outcomes

    def between(self, make: Maker, small: Outcome, large: Outcome) -> list[Outcome]:
        is_alike = small.status == large.status and (small.group != REFUSED or small.limit == large.limit)
        if is_alike or large.size - small.size <= max(small.size // 20, 1):
            return []
        size = (small.size + large.size) // 2
        middle = self.run(make(size), size)
        return [*self.between(make, small, middle), middle, *self.between(make, middle, large)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "kinds", nargs="*", help="all by default; for a GPU, those that are hard on its driver"
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="the kinds that are grown at once")
    options = parser.parse_args()
    is_gpu = options.device.startswith("gpu")
    kinds = options.kinds or list(NATIVE if is_gpu else READ | NATIVE)
    groups = [RAN, DECLINED, REFUSED, KILLED]
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(options.jobs) as pool:
        trials = Trials(options.device, cache)

        def outcomes_of(kind: str) -> list[Outcome]:
            make = (READ | NATIVE)[kind]
            return trials.grow(make) + ([] if is_gpu else trials.grow(ending_in_a_mistake(make)))

        def show(name: str, outcomes: list[Outcome]) -> None:
            slowest = (
                max((each for each in outcomes if each.group == group), default="") for group in groups
            )
            print(f"{name:20}{''.join(f'{each!s:32}' for each in slowest)}".rstrip(), flush=True)

        print(f"{'The slowest that':20}{''.join(f'{group:32}' for group in groups)}".rstrip())
        trials.run(kernel("x += 1.0"), 0)
        show("an empty kernel", [trials.run(kernel(""), 0)])
        everything: list[Outcome] = []
        for kind, outcomes in zip(kinds, pool.map(outcomes_of, kinds), strict=True):
            show(kind, outcomes)
            everything += outcomes
        show("all", everything)
        print(f"The most memory was {max(each.mebibytes for each in everything)} MiB.")


if __name__ == "__main__":
    main()
