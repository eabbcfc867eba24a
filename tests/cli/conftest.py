"""Every test runs the built program in an empty folder of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("BRIDLE_PROGRAM", ROOT / "build" / "bridle")).resolve()
EXIT_CODES = {
    "ok": 0,
    **dict.fromkeys(["over_budget", "out_of_bounds", "loop_limit", "cancelled", "io_error"], 1),
    **dict.fromkeys(["compile_error", "bad_input", "unsupported"], 2),
    "over_memory": 3,
}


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

    @staticmethod
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    @staticmethod
    def kernel(body, index="i", **declarations):
        """Writes k.bridle, with one declaration to a line, then the entry, then the body."""
        head = "".join(f"let {name} = {declared}\n" for name, declared in declarations.items())
        Path("k.bridle").write_text(f"{head}fn element({index}) {{\n{body}\n}}\n")
        return "k.bridle"

    def copier(self, type):
        return self.kernel("o[i] = a[i]", a=f"input({type})", o=f"output({type})")

    def counter(self):
        return self.kernel("o[i] = i", o="output(i32)")


@pytest.fixture
def bridle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bridle()
