"""Data-parallel kernels and formulas that nobody has to trust."""

from . import _core
from ._device_array import DeviceArray
from ._errors import AdmissionError, CompileError, Error, InputError, RunError, UnsupportedError
from ._formula import Formula
from ._jobs import Job, Run, Ticket
from ._kernel import Kernel
from ._ledger import Ledger
from ._options import Options
from ._pipeline import Pipeline
from ._reports import (
    Batch,
    Decision,
    Declaration,
    DefaultLimit,
    Device,
    Estimate,
    Field,
    Gpu,
    LineCost,
    Phases,
    Plan,
    Probe,
    Progress,
    Seconds,
    Stats,
    Trace,
    TraceStep,
    Usage,
)
from ._runtime import Runtime, default_runtime
from ._slot import Slot

__all__ = [
    "AdmissionError",
    "Batch",
    "CompileError",
    "Decision",
    "Declaration",
    "DefaultLimit",
    "Device",
    "DeviceArray",
    "Error",
    "Estimate",
    "Field",
    "Formula",
    "Gpu",
    "InputError",
    "Job",
    "Kernel",
    "Ledger",
    "LineCost",
    "Options",
    "Phases",
    "Pipeline",
    "Plan",
    "Probe",
    "Progress",
    "Run",
    "RunError",
    "Runtime",
    "Seconds",
    "Slot",
    "Stats",
    "Ticket",
    "Trace",
    "TraceStep",
    "UnsupportedError",
    "Usage",
    "compile",
    "default_runtime",
    "device_zeros",
    "devices",
    "evaluate",
    "probe",
    "to_device",
]
__version__: str = _core.version

compile = default_runtime.compile
devices = default_runtime.devices
evaluate = default_runtime.evaluate
probe = default_runtime.probe
to_device = default_runtime.to_device
device_zeros = default_runtime.device_zeros

# Tracebacks and pickles then name each class as its users do.
for _exported in map(globals().get, __all__):
    if isinstance(_exported, type):
        _exported.__module__ = __name__
