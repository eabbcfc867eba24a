"""Runs the built program, for every suite that is written in Python."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("BRIDLE_PROGRAM", ROOT / "build" / "bridle")).resolve()
DEVICES = os.environ.get("BRIDLE_DEVICES", "interp cpu gpu").split()
EXIT_CODES = {
    "ok": 0,
    **dict.fromkeys(
        ["over_budget", "over_output", "out_of_bounds", "loop_limit", "cancelled", "io_error"], 1
    ),
    **dict.fromkeys(["compile_error", "bad_input", "unsupported"], 2),
    **dict.fromkeys(["element_too_heavy", "over_ceiling", "too_many_jobs", "device_busy", "over_memory"], 3),
}
DTYPES = {
    "bool": np.dtype("?"),
    **{
        type: np.dtype(f"{type[0]}{int(type[1:]) // 8}")
        for type in ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"]
    },
}
RESULT = re.compile(r"\blet\s+(\w+)\s*=\s*(?:output|inout|reduce|scatter|scan|emit)\(")

# A child's peak starts from its parent's, so the program's parent must be a small process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def assert_same(got, want, name=""):
    """The same type, shape and bits, but for a NaN's sign and payload. Records are compared by field."""
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype.names, got.shape) == (want.dtype.names, want.shape), name
    for field in want.dtype.names or []:
        assert_same(got[field], want[field], f"{name}.{field}")
    if not want.dtype.names:
        np.testing.assert_array_equal(got, want, name, strict=True)
        np.testing.assert_array_equal(
            np.signbit(got[got == 0]), np.signbit(want[want == 0]), f"{name}: signs of zeros"
        )


def bindings(given):
    """NAME=FILE for each array, which is saved, and NAME=VALUE for the rest."""
    for name, value in given.items():
        if isinstance(value, np.ndarray):
            np.save(f"in_{name}.npy", value)
            yield f"{name}=in_{name}.npy"
        else:
            yield f"{name}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}"


def options_for(way):
    """A GPU runs its own shader, unchecked, so that nothing stands in for it."""
    forced = ["--force", "dispatch=compiled_pipeline", "--force", "accuracy=direct"]
    return ["--device", *way.split(), *([] if "--force" in way else forced)]


class Results(dict):
    """A run's arrays by name, and its `report`."""


def refuse_constant(word):
    raise ValueError(f"{word} is not JSON")


class Bridle:
    root = ROOT
    program = PROGRAM

    def text(self, *words, **options):
        return subprocess.run([PROGRAM, *words], capture_output=True, text=True, timeout=300, **options)

    def json(self, *words, status="ok", **options):
        """The report, once it is seen to be all that was printed, with this status and its exit code."""
        done = subprocess.run([PROGRAM, *words, "--json"], capture_output=True, timeout=300, **options)
        report = json.loads(done.stdout.decode("utf-8"), parse_constant=refuse_constant)
        assert (report["status"], done.returncode) == (status, EXIT_CODES[status]), report
        return report

    def fails(self, *words, status="bad_input", **options):
        """The message of a failure that left the folder as it was."""
        before = self.files()
        message = self.json(*words, status=status, **options)["message"]
        assert self.files() == before
        assert "\n" not in message
        return message

    def run(self, kernel, *words, on=DEVICES, **given):
        """Every result, once each device is seen to give the same bits and work.

        An item of `on` is a device, perhaps with options: `cpu --threads 3`. `given` holds inputs and params.
        """
        names = RESULT.findall(re.sub("//.*", "", Path(kernel).read_text()))
        call = ["run", kernel, *words, *bindings(given), *(f"-o{name}=out_{name}.npy" for name in names)]
        first = None
        for way in on:
            report = self.json(*call, *options_for(way))
            results = Results({name: np.load(f"out_{name}.npy") for name in names})
            results.report = report
            first = results if first is None else first
            for name in names:
                if (
                    results[name].tobytes() != first[name].tobytes()
                    or results[name].shape != first[name].shape
                ):
                    assert_same(results[name], first[name], f"`{name}` on {way} and on {on[0]}")
                    raise AssertionError(f"`{name}` has other NaNs on {way} than on {on[0]}")
                os.remove(f"out_{name}.npy")
            assert report["work"] == first.report["work"], way
        return first

    def verdict(self, status, kernel, *words, on=DEVICES, **given):
        """The report of a run that fails, once each device is seen to give the same one."""
        call = ["run", kernel, *words, *bindings(given)]
        reports = [self.json(*call, *options_for(way), status=status) for way in on]
        for way, report in zip(on, reports, strict=True):
            # A run stops some time after it has passed a limit.
            moving = ["device", "work", "message"] if status.startswith("over_") else ["device"]
            assert report | dict.fromkeys(moving) == reports[0] | dict.fromkeys(moving), way
        return reports[0]

    def peak_bytes(self, *words):
        return int(subprocess.check_output([sys.executable, "-c", MEASURE, PROGRAM, *words]))

    @staticmethod
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    @staticmethod
    def kernel(body, index="i", top="", **declarations):
        """Writes k.bridle, with one declaration to a line, then the entry, then `top`."""
        head = "".join(f"let {name} = {declared}\n" for name, declared in declarations.items())
        Path("k.bridle").write_text(f"{head}fn element({index}) {{\n{body}\n}}\n{top}")
        return "k.bridle"

    def copier(self, type):
        return self.kernel("o[i] = a[i]", a=f"input({type})", o=f"output({type})")

    def counter(self):
        return self.kernel("o[i] = i", o="output(i32)")
