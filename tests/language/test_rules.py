"""Rules version 1, as whole kernels gave it. Other tests show that it is right; this, that it has not moved.

The maths functions are pinned in tests/maths/fingerprint_test.cpp, and `std` in tests/examples/std_rules.txt.
"""

import hashlib
from pathlib import Path

import pytest

KERNELS = Path(__file__).with_name("rules")
SHAPE = ["--shape", "3001"]


@pytest.mark.parametrize(
    ("name", "work", "worst_case", "bits"),
    [
        ("collectors", 1064802, 1137398, "c487cbf57ccd365f"),
        ("control", 4660835, 12736244, "62ad9285a620d5ae"),
        ("integers", 870290, 870290, "95df0c1e4cbae199"),
    ],
)
def test_bits_work_and_worst_case_are_as_recorded(bridle, name, work, worst_case, bits):
    kernel = KERNELS / f"{name}.bridle"
    results = bridle.run(kernel, *SHAPE)
    values = b"".join(results[result].tobytes() for result in sorted(results))
    found = results.report["work"], bridle.json("check", kernel, *SHAPE)["worst_case"]
    assert (*found, hashlib.sha256(values).hexdigest()[:16]) == (work, worst_case, bits)
