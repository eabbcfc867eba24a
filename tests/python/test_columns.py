"""Columns of Arrow, pandas and Polars, and their nulls."""

import collections
import gc
import sys
import types

import bridle
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import copier, fails, run_program, same

NAN = float("nan")
COLUMNS = {
    "list": list,
    "arrow": pa.array,
    "arrow, sliced": lambda values: pa.array([None] * 11 + values + [None]).slice(11, len(values)),
    "arrow, chunked": lambda values: pa.chunked_array([values[:1], [], values[1:]], pa.int64()),
    "polars": pl.Series,
    "polars, chunked": lambda values: pl.concat(
        [pl.Series(values[:1]), pl.Series(values[1:])], rechunk=False
    ),
    "pandas": lambda values: pd.Series(values, index=range(9, 9 + len(values))),
    "pandas, objects": lambda values: pd.Series([pd.NA if v is None else v for v in values], dtype=object),
    "pandas, nullable": lambda values: pd.Series(values, dtype="Int16"),
    "pandas, arrow": lambda values: pd.Series(values, dtype="int64[pyarrow]"),
    "pandas, categories": lambda values: pd.Series(values, dtype="Int8").astype("category"),
    "list of masked": lambda values: list(COLUMNS["masked"](values)),
    "masked": lambda values: np.ma.masked_greater([1e300 if v is None else v for v in values], 9),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_and_its_nulls(kind):
    whole, holed = COLUMNS[kind]([1, 2, 3, 4]), COLUMNS[kind]([1, 2, None, 4, None])
    integers, floats = copier("i32"), copier("f32")
    same(integers(a=whole), [1, 2, 3, 4], "i4")
    same(floats(a=holed), [1, 2, NAN, 4, NAN], "f4")
    with fails("bad_input", "the input `a` has a null in row 2") as caught:
        integers(a=holed)
    assert caught.value.index == 2
    same(integers.run({"a": holed}, fill=-1)["o"], [1, 2, -1, 4, -1], "i4")
    same(floats.run({"a": holed}, fill={"a": 0.5})["o"], [1, 2, 0.5, 4, 0.5], "f4")
    with fails("bad_input", "the fill for the input `a` has 0.5"):
        integers.run({"a": holed}, fill=0.5)


@pytest.mark.parametrize(
    "make",
    [
        list,
        pa.array,
        pl.Series,
        lambda values: pd.array(values, "Int64"),
        lambda values: list(pd.array(values, "Int64")),
        lambda values: pd.Series(values, dtype="Int64").astype("category"),
        lambda values: np.ma.array(values, mask=[False, True]),
    ],
)
def test_a_long_integer_survives_beside_a_null(make):
    same(copier("i64").run({"a": make([2**53 + 1, None])}, fill=0)["o"], [2**53 + 1, 0], "i8")


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_list_of_columns_keeps_their_nulls(kind):
    rows = [COLUMNS[kind]([1, None]), [None, 4]]
    same(copier("f32")(a=[rows]), [[[1, NAN], [NAN, 4]]], "f4")
    same(copier("i32").run({"a": rows}, fill=-1)["o"], [[1, -1], [-1, 4]], "i4")
    with fails("bad_input", "null in row 0"):
        copier("i32")(a=rows)


def test_a_long_integer_survives_in_any_sequence():
    long = 2**63 + 1
    same(copier("u64")(a=range(long - 2, long + 1)), [long - 2, long - 1, long], "u8")
    same(copier("u64")(a=collections.deque([long, 1.0])), [long, 1], "u8")
    rows = [pa.array([long, None], pa.uint64()), pa.array([1.0, 2.0])]
    same(copier("u64").run({"a": rows}, fill=0)["o"], [[long, 0], [1, 2]], "u8")


def test_a_long_integer_survives_beside_a_column_of_floats():
    same(copier("[i64; 2]")(a=pd.DataFrame({"x": [2**53 + 1], "y": [1.0]})), [[2**53 + 1, 1]], "i8")


@pytest.mark.parametrize("make", [pa.array, pl.Series, lambda values: pd.Series(values, dtype="boolean")])
def test_bools(make):
    values = [True, False, False] * 5 + [None]
    same(copier("bool").run({"a": make(values)[4:]}, fill=True)["o"], values[4:-1] + [True], bool)


@pytest.mark.parametrize("code", "bBhHiIlLefd")
def test_each_arrow_type(code):
    values = np.array([0, 1, 127], code)
    same(copier("f64")(a=pa.array(values)), values, "f8")


def test_empty_and_all_null_columns():
    kernel = copier("f32")
    for empty in pa.array([], pa.int8()), pa.chunked_array([], pa.bool_()), pl.Series([]), pd.Series([]):
        same(kernel(a=empty), [], "f4")
    for nulls in pa.nulls(2), pl.Series([None, None]):
        same(kernel(a=nulls), [NAN, NAN], "f4")


def test_a_list_of_fixed_size_is_a_vector():
    rows = [[0, 0], [1, 2], None, [None, 6]]
    for column in pa.array(rows, pa.list_(pa.int8(), 2)), pl.Series(rows, dtype=pl.Array(pl.Int8, 2)):
        same(copier("vec2")(a=column[1:]), [[1, 2], [NAN, NAN], [NAN, 6]], "f4")
        with fails("bad_input", "null in row 1"):
            copier("[i32; 2]")(a=column[1:])


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["1"]),
        pa.array([5]).dictionary_encode(),
        pa.array([5], pa.timestamp("s")),
        pa.array([[1]]),
        pa.array(pd.period_range("2020", periods=2, freq="D")),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2, 3))),
        [np.timedelta64(5, "ns"), None],
        [np.ma.array([1], "M8[ns]"), np.ma.array([1])],
        pd.Series(pd.to_timedelta([1])).astype("category"),
        pl.Series(["a"], dtype=pl.Categorical),
        pl.DataFrame({"a": [1]}),
        pd.Series(["1"]),
        pd.Series(pd.to_datetime([0])),
    ],
)
def test_what_is_not_numbers_is_refused(column):
    with fails("bad_input", "must hold"):
        copier("f32")(a=column)


def test_a_column_is_no_output():
    for column in pa.array([1.0]), pl.Series([1.0]), pd.Series([1.0]):
        with fails("bad_input", "the output `o`"):
            copier("f64")(a=[2], o=column)
        assert np.asarray(column).tolist() == [1]


@pytest.mark.parametrize("wrap", [pa.array, pl.Series, lambda values: pd.Series(values, copy=False)])
def test_one_chunk_is_not_copied(wrap):
    values = np.zeros(3)
    ticket = copier("f64").admit({"a": wrap(values)})
    values[:] = 5
    same(ticket.run()["o"], [5, 5, 5], "f8")


@pytest.mark.parametrize("shape", [(1000,), (250, 4), (50, 5, 4)])
@pytest.mark.parametrize(
    "wrap", [lambda column: column, lambda column: pa.chunked_array([column]), pl.Series]
)
def test_arrows_memory_is_held_until_the_job_ends(wrap, shape):
    def column():
        values = pa.array(range(1000))
        for width in reversed(shape[1:]):
            values = pa.FixedSizeListArray.from_arrays(values, width)
        return wrap(values)

    kernel = copier("i64")
    gc.collect()
    before = pa.total_allocated_bytes()
    ticket = kernel.admit({"a": column()})
    gc.collect()
    assert pa.total_allocated_bytes() >= before + 8000
    same(ticket.run()["o"], np.arange(1000).reshape(shape), "i8")
    assert pa.total_allocated_bytes() == before


def test_a_failing_stream_is_bad_input():
    class Broken:
        def __arrow_c_stream__(self, requested_schema=None):
            raise RuntimeError("the file is gone")

    with fails("bad_input", "the file is gone"):
        copier("f32")(a=Broken())


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_formula_takes_a_table(table):
    columns = table({"x": [1.0, None], "n": [2, 3], "a note": ["a", "b"]})
    same(bridle.evaluate("x * n", columns), [2, NAN], "f8")
    same(bridle.evaluate("x * n", columns, fill={"x": 10}), [2, 30], "f8")


def test_a_table_must_have_one_column_of_each_name_at_hand():
    for table in pd.DataFrame([[1, 2]], columns=["a", "a"]), pa.table([[1], [2]], names=["a", "a"]):
        with fails("bad_input", "several columns named `a`"):
            bridle.evaluate("a", table)
    with fails("bad_input", "LazyFrame"):
        bridle.evaluate("a", pl.LazyFrame({"a": [1]}))


def test_a_formulas_integers_keep_their_type_unless_the_fill_is_a_float():
    values = {"n": pa.array([1, None], pa.int32())}
    with fails("bad_input", "`n` has a null in row 1"):
        bridle.evaluate("n + 1", values)
    same(bridle.evaluate("n + 1", values, fill=0), [2, 1], "i4")
    same(bridle.evaluate("n + 1", values, fill=NAN), [2, NAN], "f8")


@pytest.mark.parametrize("make", [pd.Series, pd.Index, pd.array])
def test_a_formulas_categories_keep_their_type(make):
    values = {"n": make([2**53 + 1, None], dtype="Int64").astype("category")}
    same(bridle.evaluate("n", values, fill=0), [2**53 + 1, 0], "i8")


@pytest.mark.parametrize("make", [list, pa.array, pl.Series, pd.Series, pd.Categorical])
def test_a_formulas_column_of_nulls_alone_is_of_floats(make):
    same(bridle.evaluate("x", {"x": make([None, None])}, fill=3), [3, 3], "f8")


def test_a_formulas_fill_names_its_values():
    values = {"height": [1.0, None], "unused": [None]}
    same(bridle.evaluate("height", values, fill={"height": 5, "unused": 0}), [1, 5], "f8")
    with fails("bad_input", "did you mean `height`"):
        bridle.evaluate("height", values, fill={"heigth": 5})


def test_pandas_and_polars_need_no_pyarrow():
    printed = run_program("""
        sys.modules["pyarrow"] = None
        import pandas, polars
        for column in pandas.Series([1, None], dtype="Int8"), polars.Series([1, None]):
            print(*bridle.compile(SCALE)(a=column))
    """)
    assert printed == ["2.0", "nan"] * 2


@pytest.mark.parametrize("start", [0, 7, 8, 61])
def test_a_slice_of_arrows_bools_and_nulls(start):
    values = [None if k % 5 == 0 else k % 3 == 0 for k in range(100)]
    got = bridle.evaluate("a", {"a": pa.array(values).slice(start, 30)}, fill=True)
    assert got.tolist() == [each is not False for each in values[start : start + 30]]


def test_an_arrow_scalar_is_its_value():
    assert bridle.evaluate("a + 1", {"a": pa.scalar(1.5)}) == 2.5
    with fails("bad_input", "must hold real numbers"):
        bridle.evaluate("a + 1", {"a": pa.scalar("12")})


def test_lists_of_arrows_null_type():
    got = bridle.evaluate("a", {"a": pa.array([[None, None]] * 3, pa.list_(pa.null(), 2))})
    assert got.shape == (3, 2)
    assert np.isnan(got).all()


@pytest.mark.parametrize("module", ["pandas", "pandas.api.extensions", "pyarrow"])
def test_a_list_is_read_while_another_thread_imports(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, types.ModuleType(module))
    kernel = bridle.compile("let a = input(i32); let o = output(i32); fn element(i) { o[i] = 2 * a[i] }")
    assert kernel(a=[1, 2]).tolist() == [2, 4]
