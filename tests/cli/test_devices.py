"""The devices, with a Vulkan driver and without."""

import os

import numpy as np
import pytest

GPU_FIELDS = {
    *["memory_total", "memory_budget", "memory_in_use", "workgroup_size", "workgroup_count", "shared_memory"],
    *["subgroup_size", "compute_queues", "host_access", "staging_size", "extensions"],
}


@pytest.fixture(params=["no driver", "no loader"])
def without_vulkan(request, bridle, monkeypatch):
    if request.param == "no driver":
        for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]:
            monkeypatch.setenv(variable, os.path.abspath("absent.json"))
    else:
        # The dynamic linker gives up at the first file of the name that it cannot load.
        for name in ["libvulkan.so", "libvulkan.so.1"]:
            open(name, "w").close()
        monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd(), prepend=os.pathsep)


def test_the_devices_are_listed(bridle):
    devices = bridle.json("devices")["devices"]
    assert [device["device"] for device in devices[:3]] == ["interp", "cpu", "gpu:0"]
    text = bridle.text("devices").stdout
    for device in devices:
        own = GPU_FIELDS if device["device"].startswith("gpu") and not device["problem"] else set()
        assert device.keys() >= own
        assert device.keys() - GPU_FIELDS == {"device", "name", "kind", "driver", "problem", "findings"}
        assert all(part in text for part in [device["device"], device["name"], *device["findings"]])
    gpu = devices[2]
    assert gpu["memory_in_use"] <= gpu["memory_budget"] < gpu["memory_total"]
    assert f"host access: {gpu['host_access']}" in text
    assert all(extension in text for extension in gpu["extensions"])


@pytest.mark.parametrize("device", ["interp", "cpu", "gpu"])
def test_the_named_device_runs_the_job(bridle, device):
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, 100_003)).astype(np.float32)
    np.save("a.npy", a)
    np.save("b.npy", b)
    triad = bridle.root / "bench" / "kernels" / "triad.bridle"
    report = bridle.json(
        "run", triad, "a=a.npy", "b=b.npy", "-o", "o=o.npy", "--device", device, "--threads", "3"
    )
    assert report["device"].partition(":")[0] == device
    np.testing.assert_array_equal(np.load("o.npy"), a + 2 * b, strict=True)


@pytest.mark.usefixtures("without_vulkan")
def test_the_cpu_devices_need_no_vulkan(bridle):
    assert [device["device"] for device in bridle.json("devices")["devices"]] == ["interp", "cpu"]
    call = ["run", bridle.counter(), "--shape", "3", "--device"]
    for device in ["auto", "interp", "cpu"]:
        assert bridle.json(*call, device)["results"]["o"]["values"] == [0, 1, 2]
    done = bridle.text(*call, "gpu", "--fallback")
    assert (done.returncode, done.stdout) == (0, "o: i32 3\n[0, 1, 2]\n")
    assert "warning: " in done.stderr
    done = bridle.text(*call, "gpu")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Vulkan" in done.stderr


def test_a_probe_gives_its_first_device_at_the_top_and_caches_it(bridle, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    report = bridle.json("probe", "--device", "gpu", "--no-cache")
    assert (report["device"], report["clock"]) == ("gpu:0", "device")
    assert report["read_bytes_per_second"] == 2 * report["write_bytes_per_second"] > 0
    assert [probe["spread"] for probe in report["probes"]] == [report["spread"]]
    assert not (tmp_path / "bridle").exists()
    assert bridle.json("probe", "--device", "cpu")["clock"] == "host"
    assert any((tmp_path / "bridle").iterdir())
