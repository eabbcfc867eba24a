"""A run's options, and the checks that every plain argument gets."""

import difflib
import numbers
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args

from . import _core
from ._errors import Error, bad_input

Origin = Literal["host", "ai", "store", "lan", "livecode"]
Priority = Literal["low", "normal", "high", "urgent"]
WhenBusy = Literal["wait", "refuse"]
Listing = Literal["ir", "llvm", "asm", "spirv"]


class Options(TypedDict, total=False):
    """The keywords of `run`, `submit`, `admit`, `check`, `explain`, `emit` and `evaluate`."""

    shape: float | Sequence[float] | None
    fill: float | Mapping[str, Any] | None
    device: str
    threads: int | None
    origin: Origin
    budget: float | None
    emit_limit: float | None
    priority: Priority
    when_busy: WhenBusy
    all_or_nothing: bool
    fallback: bool
    device_memory: float | None
    rows: range | None
    force: Mapping[str, str] | None
    verify: bool
    trace: int | None


def show(value: object) -> str:
    try:
        return reprlib.repr(value)
    except ValueError:  # Python refuses to print the longest integers.
        return "too long to show"


def unknown(what: str, name: object, known: Iterable[str]) -> Error:
    nearest = difflib.get_close_matches(str(name), known, 1)
    fix = f"did you mean `{nearest[0]}`?" if nearest else f"the choices are {', '.join(known)}"
    return bad_input(f"there is no {what} `{name}`", fix=fix)


def whole_number(value: Any, label: str, bits: int = 64) -> int:
    """Takes `1e9` too."""
    is_number = isinstance(value, int | float | numbers.Real) and not isinstance(value, bool)
    if is_number and value >= 0 and value != float("inf") and value == int(value) and int(value) < 2**bits:
        return int(value)
    raise bad_input(f"`{label}` must be a whole number from 0 to 2^{bits} - 1, and is {show(value)}")


def choice(value: object, label: str, literal: Any) -> int:
    """The number that the library has for it."""
    choices = get_args(literal)
    if not isinstance(value, str) or value not in choices:
        raise unknown(label, value, choices)
    return choices.index(value)


def encoded(text: object, label: str) -> bytes:
    """Text that is not valid is left for the compiler, which says where."""
    if isinstance(text, str):
        return text.encode(errors="surrogatepass")
    if isinstance(text, bytes):
        return text
    raise bad_input(f"{label} must be text, not {type(text).__name__}")


def plain_name(name: object) -> str:
    if not isinstance(name, str):
        raise bad_input(f"a name must be a str, and one is {show(name)}")
    return name.encode(errors="backslashreplace").decode()


def shape_of(options: Options) -> list[int] | None:
    shape = options.get("shape")
    if shape is None:
        return None
    is_several = isinstance(shape, Sequence) or getattr(shape, "ndim", 0) > 0
    lengths: Any = shape if is_several and not isinstance(shape, str | bytes) else [shape]
    return [whole_number(length, "shape", 63) for length in lengths]


def name_pairs(given: object, label: str) -> list[tuple[str, str]]:
    if not isinstance(given, Mapping | None):
        raise bad_input(f"`{label}` must be a dict of names, and is {show(given)}")
    return [(plain_name(key), plain_name(value)) for key, value in (given or {}).items()]


def cut_to_rows(values: _core.Values, options: Options) -> _core.Values:
    if (rows := options.get("rows")) is not None:
        if not isinstance(rows, range) or rows.step != 1:
            raise bad_input(f"`rows` must be a range with a step of 1, and is {show(rows)}")
        values.cut(whole_number(rows.start, "rows", 63), whole_number(rows.stop, "rows", 63))
    return values


def native_options(options: Options) -> _core.Options:
    native = _core.Options()
    for name, value in options.items():
        if name not in Options.__optional_keys__:
            raise unknown("option", name, list(Options.__annotations__))
        if name in ("threads", "budget", "emit_limit", "device_memory", "trace") and value is not None:
            setattr(native, name, whole_number(value, name, 32 if name == "threads" else 64))
    native.device = plain_name(options.get("device", "auto"))
    native.all_or_nothing = bool(options.get("all_or_nothing"))
    native.fallback = bool(options.get("fallback"))
    native.verify = bool(options.get("verify"))
    for key, chosen in name_pairs(options.get("force"), "force"):
        native.force(key, chosen)
    native.choose(
        choice(options.get("origin", "host"), "origin", Origin),
        choice(options.get("priority", "normal"), "priority", Priority),
        choice(options.get("when_busy", "wait"), "`when_busy` choice", WhenBusy),
    )
    return native
