"""Rules version 1 fixes the names, bits and prices of the std modules, so std_rules.txt records them.

Other tests show that the values are right. This one shows that they have not moved, and that nothing faults.
Until the first release, a deliberate change is recorded by running this test with BRIDLE_RECORD=1.
"""

import hashlib
import os
import re
from pathlib import Path

import numpy as np
import pytest
from kernels import evaluate, worst_case
from runner import ROOT

RECORD = Path(__file__).with_name("std_rules.txt")
LANES = {"f32": (), "i32": (), "vec2": (2,), "vec3": (3,), "vec4": (4,), "mat3": (3, 3), "mat4": (4, 4)}
VARIABLES = {
    **dict.fromkeys("xt", "f32"),
    **dict.fromkeys("n", "i32"),
    **dict.fromkeys("p", "vec2"),
    **dict.fromkeys("abcd", "vec3"),
    **dict.fromkeys("qr", "vec4"),
    "m3": "mat3",
    "m4": "mat4",
}
EXTREMES = [0.0, -0.0, 1, -1, 0.5, -1e-9, 1e-38, 1e-42, 2**31, -(2**31), 1e20, -3e38, np.inf, -np.inf, np.nan]


def values(name):
    """Ordinary, extreme and mixed values. They come from a hash, since NumPy's generators may change."""
    shape = (3, 128, *LANES[VARIABLES[name]])
    bits = np.frombuffer(hashlib.shake_128(name.encode()).digest(4 * np.prod(shape)), "<i4").reshape(shape)
    if VARIABLES[name] == "i32":
        return np.concatenate([bits[0] % 20 - 2, bits[1], bits[2] % 8])
    ordinary = bits / 2**31 * (40 if name in "xpd" else 1.25)
    extreme = np.array(EXTREMES)[bits % len(EXTREMES)]
    return np.concatenate(
        [ordinary[0], extreme[1], np.where(bits[2] & 0x300, ordinary[2], extreme[2])]
    ).astype("f4")


def variables_in(text):
    return {name: type for name, type in VARIABLES.items() if re.search(rf"\b{name}\b", text)}


def recorded(module):
    rows = [re.split(r"\s{2,}", line) for line in RECORD.read_text().splitlines()]
    return [row for row in rows if row[0].startswith(f"{module}.")]


def line(call, type, ops, bits):
    return f"{call:<44}  {type}  {ops:>6}  {bits}"


@pytest.mark.parametrize("module", ["noise", "quat", "curve"])
class TestModule:
    def test_bits_and_prices_are_as_recorded(self, module):
        calls = {call: type for call, type, *_ in recorded(module)}
        given = {name: (type, values(name)) for name, type in variables_in(" ".join(calls)).items()}
        found = []
        for call, results in evaluate(calls, **given).items():
            ops = worst_case(call, calls[call], **variables_in(call))
            found.append([call, calls[call], str(ops), hashlib.sha256(results.tobytes()).hexdigest()[:16]])
        if os.environ.get("BRIDLE_RECORD"):
            new = {row[0]: line(*row) for row in found}
            lines = RECORD.read_text().splitlines()
            RECORD.write_text("".join(new.get(old.split("  ")[0], old) + "\n" for old in lines))
        assert found == recorded(module)

    def test_the_public_names_are_the_recorded_ones_and_are_in_the_manual(self, module):
        source = (ROOT / f"lib/std/{module}.bridle").read_text()
        public = set(re.findall(r"^(?:fn|const|struct) ([a-zA-Z]\w*)", source, re.MULTILINE))
        assert public == {re.split(r"\W", call)[1] for call, *_ in recorded(module)}
        manual = (ROOT / "docs/std.md").read_text()
        for name in public:
            assert re.search(rf"`{re.sub('^ease_(in_out|in|out)_', '', name)}[`(]", manual), name
