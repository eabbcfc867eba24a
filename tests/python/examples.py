"""Runs a page's Python examples in order, as one program. It needs only the package."""

import re
import sys
from pathlib import Path


def run_examples(page, **given):
    blocks = re.findall(r"^```python\n(.*?)^```", Path(page).read_text(), re.MULTILINE | re.DOTALL)
    names = given
    for block in blocks:
        exec(compile(block, str(page), "exec"), names)
    return len(blocks), names


if __name__ == "__main__":
    for page in sys.argv[1:]:
        print(f"{page}: {run_examples(page)[0]} example(s) ran")
