"""Each example against NumPy or a known answer, with the same bits and work on every device."""

import math
import runpy
import shlex
from pathlib import Path

import noise_reference
import numpy as np
import pytest
from kernels import evaluate
from numpy.testing import assert_allclose, assert_array_equal
from runner import DEVICES, ROOT, assert_same


def example(name):
    return ROOT / "examples" / f"{name}.bridle"


def test_the_command_at_the_top_of_each_example_runs(bridle):
    """As written, on the sample inputs; but a shape that the command gives is made small."""
    runpy.run_path(ROOT / "examples/make_inputs.py")
    for source in sorted((ROOT / "examples").glob("*.bridle")):
        [command] = [line for line in source.read_text().splitlines() if line.startswith("//   bridle run ")]
        verb, path, *words = shlex.split(command)[2:]
        assert ROOT / path == source
        assert source.name in (ROOT / "examples/README.md").read_text()
        if "--shape" in words:
            at = words.index("--shape") + 1
            words[at] = "4x8" if "x" in words[at] else "1000"
        assert bridle.json(verb, source, *words)["warnings"] == []
    for large in Path().glob("*.npy"):
        large.unlink()


@pytest.mark.parametrize("no_data", [0, 65535])
def test_vegetation(bridle, no_data):
    rng = np.random.default_rng(1)
    nir, red = rng.integers(0, 65536, (2, 61, 83)).astype("u2")
    nir[0, :3], red[0, :3] = (0, 0, 9), (0, 9, 0)
    nir[rng.random(nir.shape) < 0.1] = red[rng.random(nir.shape) < 0.1] = no_data
    palette = rng.integers(1, 256, (10, 3)).astype("u1")
    got = bridle.run(example("vegetation"), nir=nir, red=red, palette=palette, no_data=no_data)

    n, r = nir.astype("f8"), red.astype("f8")
    known = (nir != no_data) & (red != no_data) & (n + r > 0)
    ndvi = np.divide(n - r, n + r, where=known, out=np.full(n.shape, np.nan))
    assert_same(got["ndvi"], ndvi.astype("f4"))
    assert_array_equal(got["histogram"], np.histogram(ndvi[known], 20, (-1, 1))[0])
    assert_same(got["map"], palette[np.digitize(ndvi, np.linspace(-0.8, 0.8, 9))] * known[..., None])
    assert got["missing"] == np.count_nonzero(~known)


def some_trades(count):
    rng = np.random.default_rng(2)
    trades = np.zeros(count, [("time", "i8"), ("symbol", "i4"), ("shares", "i8"), ("price", "f8")])
    trades["time"] = 2**60 + np.arange(count)
    trades["symbol"] = rng.integers(0, 7, count)
    trades["shares"] = rng.normal(size=count) * 10.0 ** rng.integers(1, 12, count)
    trades["price"] = rng.uniform(1, 500, count).round(2)
    return trades


def test_trades(bridle):
    trades = some_trades(10_007)
    got = bridle.run(example("trades"), trades=trades, symbols=8, window=5)
    worth = abs(trades["shares"]) * trades["price"]
    assert_same(got["large"], trades[worth > 1e6])
    assert_same(got["count"], np.bincount(trades["symbol"], minlength=8))
    assert_same(got["turnover"], [math.fsum(worth[trades["symbol"] == symbol]) for symbol in range(8)])
    assert_same(got["position"], trades["shares"].cumsum())
    sums, counts = (np.convolve(x, np.ones(5))[:-4] for x in (trades["price"], np.ones(len(trades))))
    assert_allclose(got["mean_price"], sums / counts, rtol=1e-15)


def test_an_unknown_symbol_is_reported_with_its_row(bridle):
    trades = some_trades(100)
    trades["symbol"][[41, 77]] = 9
    report = bridle.verdict("out_of_bounds", example("trades"), trades=trades, symbols=8)
    assert (report["element"], report["index"]) == (41, 9)


def test_particles(bridle):
    rng = np.random.default_rng(3)
    count, frame, dt = 5003, 17, 0.02
    before = np.zeros(count, [("position", "f4", 3), ("velocity", "f4", 3), ("life", "f4")])
    before["position"] = rng.uniform((-9, 0, -9), (9, 2, 9), (count, 3))
    before["velocity"] = rng.normal(0, 5, (count, 3))
    before["life"] = rng.uniform(-0.5, 1, count)
    got = bridle.run(example("particles"), state=before, frame=frame)

    # The generator has tests of its own.
    calls = [f"random({frame}, k, {draw})" for draw in (0, 4)] + [
        f"random_normal({frame}, k, {draw})" for draw in (1, 2, 3)
    ]
    chance, span, *spray = evaluate(
        dict.fromkeys(calls, "f32"), DEVICES[:1], k=("i32", np.arange(count, dtype="i4"))
    ).values()

    position, velocity, life = (before[field].astype("f8") for field in before.dtype.names)
    wind = 6 * np.column_stack(
        [noise_reference.simplex(0.3 * position + (frame * dt, 0, 0), seed) for seed in (1, 2, 3)]
    )
    moving, born = life > 0, (life <= 0) & (chance < 2 * dt)
    velocity[moving] += dt * ((0, -9.81, 0) + 0.4 * (wind - velocity))[moving]
    position[moving] += dt * velocity[moving]
    landed = moving & (position[:, 1] < 0)
    life[moving] -= dt
    life[landed] = 0
    position[born], velocity[born], life[born] = 0, np.transpose(spray)[born] + (0, 12, 0), 1 + 2 * span[born]

    for field, expected in zip(before.dtype.names, (position, velocity, life), strict=True):
        assert_allclose(got["state"][field], expected, rtol=0, atol=1e-5)
    assert_allclose(got["splashes"], position[landed][:, ::2], rtol=0, atol=1e-5)
    assert got["births"] == born.sum() > 0
    assert got["deaths"] == (moving & (life <= 0)).sum() > landed.sum() > 0
    assert got["alive"] == moving.sum() + got["births"] - got["deaths"]


def test_life(bridle):
    cells = np.random.default_rng(4).integers(0, 2, (37, 53)).astype("u1")
    got = bridle.run(example("life"), cells=cells)
    block = sum(np.roll(cells, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    expected = (block == 3) | (block == 4) & (cells == 1)
    assert_same(got["next"], expected.astype("u1"))
    assert got["population"] == expected.sum()


def test_a_glider_crosses_the_corner_of_the_torus(bridle):
    start = cells = np.pad(np.array([[0, 1, 0], [0, 0, 1], [1, 1, 1]], "u1"), ((4, 0), (6, 0)))
    for _ in range(4):
        cells = bridle.run(example("life"), on=DEVICES[:1], cells=cells)["next"]
    assert_same(cells, np.roll(start, (1, 1), (0, 1)))


def test_heat(bridle):
    """Cosines are the modes of an insulated plate: a step only scales each one, by a known factor."""
    y, x = np.mgrid[:45, :70] + 0.5
    mode = 30 * np.cos(3 * np.pi * y / 45) * np.cos(7 * np.pi * x / 70)
    decay = 4 * math.sin(3 * math.pi / 90) ** 2 + 4 * math.sin(7 * math.pi / 140) ** 2
    got = bridle.run(example("heat"), plate=20 + mode)
    assert_allclose(got["next"], 20 + (1 - 0.2 * decay) * mode, rtol=0, atol=1e-12)
    assert_allclose(got["residual_max"], decay * abs(mode).max(), rtol=1e-12)
    assert_allclose(got["residual_squares"], decay**2 * (mode**2).sum(), rtol=1e-12)
    assert "rate" in bridle.fails("run", example("heat"), "plate=in_plate.npy", "rate=0.3")


def black_scholes(spot, strike, rate, volatility, years):
    """The mean and the mean square of a call's discounted payoff."""
    spread, cost = volatility * math.sqrt(years), strike * math.exp(-rate * years)
    d = math.log(spot / cost) / spread - spread / 2
    n0, n1, n2 = (math.erfc(-(d + k * spread) / math.sqrt(2)) / 2 for k in range(3))
    return spot * n1 - cost * n0, spot**2 * math.exp(spread**2) * n2 - 2 * spot * cost * n1 + cost**2 * n0


@pytest.mark.parametrize(("paths", "on"), [(100_003, DEVICES), (20_000_000, ["auto"])])
def test_option(bridle, paths, on):
    terms = {"spot": 100, "strike": 105, "rate": 0.03, "volatility": 0.25, "years": 2}
    got = bridle.run(example("option"), "--shape", str(paths), on=on, **terms)
    price, mean_square = black_scholes(**terms)
    assert abs(got["price"] - price) < 4 * math.sqrt((mean_square - price**2) / paths)
    assert_allclose(got["mean_square"], mean_square, rtol=20 / math.sqrt(paths))


def test_option_takes_ten_billion_paths(bridle):
    report = bridle.json("check", example("option"), "--shape", "1e10")
    assert (report["elements"], report["missing"]) == (10**10, [])
    assert 10**10 < report["worst_case"] < 10**13
