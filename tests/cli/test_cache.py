"""The cache on disk. A hit shows as a kernel that needs no check against the interpreter."""

import json
import resource
import subprocess
from pathlib import Path

import pytest
from runner import DEVICES

pytestmark = pytest.mark.parametrize("device", [device for device in DEVICES if device != "interp"])


@pytest.fixture
def cache(bridle, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "true")
    return tmp_path / "cache" / "bridle"


def words(bridle, device, factor=3):
    kernel = bridle.kernel(f"o[i] = int(exp2(float(i))) * {factor}", o="output(i32)")
    return ["run", kernel, "--shape", "4", "--device", device, "--force", "dispatch=compiled_pipeline"]


def is_hit(report, factor=3):
    assert report["results"]["o"]["values"] == [factor, 2 * factor, 4 * factor, 8 * factor]
    return report["plan"]["accuracy"]["choice"] == "direct"


def entries(cache):
    return {path: path.stat().st_ino for path in cache.rglob("*") if path.is_file()}


def test_a_second_run_compiles_nothing_anew(bridle, cache, device):
    assert not is_hit(bridle.json(*words(bridle, device)))
    written = entries(cache)
    assert is_hit(bridle.json(*words(bridle, device)))
    assert entries(cache) == written
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.rglob("*")])
    assert not is_hit(bridle.json(*words(bridle, device), "--no-cache"))


def test_a_changed_constant_or_module_misses(bridle, cache, device):
    bridle.json(*words(bridle, device))
    assert not is_hit(bridle.json(*words(bridle, device, 5)), 5)
    for factor in 6, 7:
        call = words(bridle, device, "m.FACTOR")
        Path("k.bridle").write_text("use m\n" + Path("k.bridle").read_text())
        Path("m.bridle").write_text(f"const FACTOR = {factor}")
        assert not is_hit(bridle.json(*call, "--module", "m=m.bridle"), factor)


def test_a_damaged_entry_is_a_miss(bridle, cache, device):
    bridle.json(*words(bridle, device))
    for damage in (
        lambda data: data[: len(data) // 2],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: b"",
    ):
        for path in entries(cache):
            path.write_bytes(damage(path.read_bytes()))
        assert not is_hit(bridle.json(*words(bridle, device)))
    assert is_hit(bridle.json(*words(bridle, device)))


def test_eight_processes_at_once(bridle, cache, device):
    call = [bridle.program, *words(bridle, device), "--json"]
    for process in [subprocess.Popen(call, stdout=subprocess.PIPE) for _ in range(8)]:
        is_hit(json.loads(process.communicate(timeout=300)[0]))
    assert is_hit(bridle.json(*words(bridle, device)))


def test_a_cache_that_cannot_be_written_changes_nothing(bridle, cache, device):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    if device == "cpu":  # A driver may need files of its own.
        for _ in range(2):
            assert not is_hit(bridle.json(*words(bridle, device), preexec_fn=fill_disk))
        assert not entries(cache)
    cache.mkdir(0o700, parents=True, exist_ok=True)
    cache.chmod(0o500)
    is_hit(bridle.json(*words(bridle, device)))
    cache.chmod(0o700)


def test_a_hit_never_skips_admission(bridle, cache, device):
    bridle.json(*words(bridle, device))
    bridle.json(
        *words(bridle, device), "--origin", "ai", "--limit", "element_work=5", status="element_too_heavy"
    )
