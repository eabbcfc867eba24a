"""Device arrays, batches and probes."""

import bridle
import numpy as np
import pytest

STEP = "let a = input(f32, edge: wrap); let o = output(f32)\nfn element(i) { o[i] = a[i - 1] + 1.0 }"


def test_device_arrays_stay_between_runs_and_serve_every_device():
    kernel = bridle.compile(STEP)
    values = np.arange(2000, dtype=">f4")[::2]
    now, later = bridle.to_device(values), bridle.device_zeros(1000, "f4")
    assert (now.shape, now.dtype, now.device) == ((1000,), np.float32, "gpu:0")
    assert not later.to_numpy().any()
    for device in ["gpu", "gpu", "cpu", "gpu"]:
        run = kernel.run({"a": now, "o": later}, device=device)
        assert run["o"] is later
        now, later = later, now
    assert [batch.bytes for batch in run.batches] == [0]
    np.testing.assert_array_equal(now, np.roll(values, 4) + 4)
    np.testing.assert_array_equal(kernel(a=now), np.roll(values, 5) + 5)
    bridle.evaluate("x * 2", {"x": now}, out=later, device="gpu")
    np.testing.assert_array_equal(later, (np.roll(values, 4) + 4) * 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda: bridle.to_device(["a"]),
        lambda: bridle.to_device([1], "cpu"),
        lambda: bridle.device_zeros(-1, "f4"),
        lambda: bridle.device_zeros(3, "complex64"),
        lambda: bridle.device_zeros(3, "no type"),
    ],
)
def test_a_wrong_device_array_is_bad_input(make):
    with pytest.raises(bridle.InputError):
        make()


def test_a_job_runs_in_batches_or_falls_back():
    runtime = bridle.Runtime(device_memory=2**20)
    assert runtime.devices()[-1].gpu.memory_budget == 2**20
    values = np.arange(10**6, dtype=np.float32)
    run = runtime.compile(STEP).run({"a": values}, device="gpu")
    np.testing.assert_array_equal(run["o"], np.roll(values, 1) + 1)
    assert len(run.batches) > 8
    assert all(each.device == "gpu:0" and not each.error and each.seconds.pack > 0 for each in run.batches)

    gather = runtime.compile("let a = input(f32); let o = output(f32)\nfn element(i) { o[i] = a[int(a[i])] }")
    with pytest.raises(bridle.UnsupportedError, match="input `a`"):
        gather.run({"a": values}, device="gpu")
    run = gather.run({"a": values}, device="gpu", fallback=True, device_memory=2**19)
    assert (run.device, "524288" in run.batches[0].error) == ("cpu", True)
    np.testing.assert_array_equal(run["o"], values)


def test_a_probe_has_its_figures():
    (probe,) = bridle.probe("cpu")
    assert (probe.device, probe.clock) == ("cpu", "host")
    assert probe.read_bytes_per_second == 2 * probe.write_bytes_per_second > 0
