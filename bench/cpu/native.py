"""Builds the peers that are written in ISPC and C."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent


class MissingPeerError(Exception):
    """Says what could not be had."""


def program(name: str, *folders: Path) -> str:
    for found in shutil.which(name), *(shutil.which(name, path=folder) for folder in folders):
        if found:
            return found
    raise MissingPeerError(f"there is no {name}")


def made(target: Path, sources: list[Path], *command: str | Path) -> Path:
    """Runs the command, unless the target is newer than its sources."""
    if not target.exists() or target.stat().st_mtime < max(each.stat().st_mtime for each in sources):
        ended = subprocess.run([*command, *sources, "-o", target], capture_output=True, text=True)
        if ended.returncode != 0:
            raise MissingPeerError(f"{target.name} does not build: {ended.stderr.strip()}")
    return target
