"""Runs a kernel over Dask arrays on a cluster, with the bits, work and verdict of one machine."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("bridle.dask needs Dask: pip install 'dask[array,distributed]'") from error

from ._client import Run, run

__all__ = ["Run", "run"]
Run.__module__ = __name__
