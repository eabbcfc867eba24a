"""Local clusters of worker processes, and the comparison of a run on one with a run on one machine."""

from contextlib import contextmanager

import bridle
import bridle.dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from samples import same


@contextmanager
def local_client(folder, **options):
    with (
        LocalCluster(
            n_workers=2, host="127.0.0.1", dashboard_address=None, local_directory=folder, **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def random_chunks(random, shape):
    def cut(length):
        edges = np.sort(random.integers(0, length + 1, random.integers(0, 5)))
        return tuple(int(each) for each in np.diff([0, *edges, length]))

    return tuple(map(cut, shape))


def chunked(values, random):
    """Each array gets chunks of its own, some of them empty."""
    return {
        name: da.from_array(value, random_chunks(random, value.shape))
        if isinstance(value, np.ndarray)
        else value
        for name, value in values.items()
    }


def alone(kernel, values, **options):
    copies = {
        name: value.copy() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }
    return kernel.run(copies, **options | {"device": "interp"})


def assert_same_run(shared, expected):
    assert (list(shared), shared.work, shared.elements) == (list(expected), expected.work, expected.elements)
    for name, wanted in expected.items():
        found = np.asarray(shared[name])
        assert (
            (shared[name].shape, shared[name].dtype)
            == (found.shape, found.dtype)
            == (wanted.shape, wanted.dtype)
        )
        same(np.frombuffer(found.tobytes(), np.uint8), np.frombuffer(wanted.tobytes(), np.uint8))


def assert_same_failure(kernel, values, on_cluster, status, **options):
    with pytest.raises(bridle.Error) as expected:
        alone(kernel, values, **options)
    with pytest.raises(type(expected.value)) as found:
        bridle.dask.run(kernel, on_cluster, **options)
    assert (found.value.status, str(found.value)) == (status, str(expected.value))
    differing = {"device", "work"} if status in ("over_budget", "over_output") else {"device"}
    facts = [
        {name: fact for name, fact in each.value.facts.items() if name not in differing}
        for each in (found, expected)
    ]
    assert facts[0] == facts[1]
    return found.value
