"""Times Bridle's CSV reader beside pandas.read_csv, on the same files in the same run.

    .tools/venv/bin/python bench/files/read_tables.py [--rows N] [--program build/bridle]

It needs pandas. Each figure is the least wall time of several turns. Bridle's is the `read` time of its
report, with one thread and with every core. pandas' is that of the one call, which uses one thread and is
given the types.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

pandas: Any = importlib.import_module("pandas")  # It has no type stubs of its own.
TURNS = 7
PANDAS_TYPES = {"f64": "float64", "f32": "float32", "i64": "int64", "u8": "category"}


@dataclass
class Workload:
    name: str
    columns: dict[str, Any]
    types: dict[str, str]
    dialect: dict[str, str] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)


def workloads(rows: int) -> list[Workload]:
    random = np.random.default_rng(1)
    floats = {name: random.normal(size=rows) for name in "abcd"}
    prices = {name: random.uniform(0, 500, rows).round(2) for name in "abcd"}
    gaps = {name: np.where(random.random(rows) < 0.1, np.nan, values) for name, values in prices.items()}
    trades = {
        "time": 1_700_000_000_000 + np.arange(rows),
        "note": random.choice(["Smith, J.", "at the close", ""], rows),
        "side": random.choice(["BUY", "SELL"], rows),
        "price": prices["a"],
    }
    wide = {f"c{k}": random.uniform(0, 500, rows // 8).round(2) for k in range(40)}
    return [
        Workload("17-digit floats", floats, dict.fromkeys(floats, "f64")),
        Workload("prices", prices, dict.fromkeys(prices, "f64")),
        Workload("f32 with nulls", gaps, dict.fromkeys(gaps, "f32")),
        Workload("decimal commas", prices, dict.fromkeys(prices, "f64"), {"sep": ";", "decimal": ","}),
        Workload(
            "integers",
            {name: random.integers(0, 10**6, rows) for name in "abcd"},
            dict.fromkeys("abcd", "i64"),
        ),
        Workload(
            "trades",
            trades,
            {"time": "i64", "side": "u8", "price": "f64"},
            words=["--codes", "side=BUY,SELL"],
        ),
        Workload("2 of 40 columns", wide, {"c3": "f64", "c30": "f64"}),
    ]


def compare(workload: Workload, program: Path, folder: Path) -> tuple[float, float]:
    table, kernel = folder / "table.csv", folder / "read.bridle"
    pandas.DataFrame(workload.columns).to_csv(table, index=False, **workload.dialect)
    inputs = "".join(f"let {name} = input({type})\n" for name, type in workload.types.items())
    kernel.write_text(inputs + "let o = output(i32)\nfn element(i) { }\n")
    call = [str(program), "run", str(kernel), "--table", str(table), "--shape", "1", *workload.words]
    types = {name: PANDAS_TYPES[type] for name, type in workload.types.items()}

    def with_bridle(*words: str) -> float:
        return float(json.loads(subprocess.check_output([*call, "--json", *words]))["seconds"]["read"])

    def with_pandas() -> float:
        start = time.perf_counter()
        pandas.read_csv(table, usecols=list(types), dtype=types, **workload.dialect)
        return time.perf_counter() - start

    turns = [(with_pandas(), with_bridle("--threads", "1"), with_bridle()) for _ in range(TURNS)]
    theirs, alone, together = (min(times) for times in zip(*turns, strict=True))
    megabytes = table.stat().st_size / 1e6
    ratios = theirs / alone, theirs / together
    print(f"{workload.name:18}{megabytes:4.0f}{theirs * 1e3:12.0f}{ratios[0]:12.2f}{ratios[1]:12.2f}")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description="Times Bridle's CSV reader beside pandas'.")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument(
        "--program", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "bridle"
    )
    options = parser.parse_args()
    print(f"How many times as fast as pandas {pandas.__version__} Bridle reads:")
    print(f"{'table':18}{'MB':>4}{'pandas, ms':>12}{'one thread':>12}{'every core':>12}")
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(workload, options.program, Path(folder)) for workload in workloads(options.rows)]
    alone, together = (statistics.geometric_mean(each) for each in zip(*ratios, strict=True))
    print(f"{'geometric mean':34}{alone:12.2f}{together:12.2f}")


if __name__ == "__main__":
    main()
