"""std.noise against its definitions, and the properties that its manual promises."""

import noise_reference as reference
import numpy as np
import pytest
from kernels import evaluate, worst_case
from numpy.testing import assert_allclose, assert_array_equal
from runner import DEVICES

TYPES = {1: "f32", 2: "vec2", 3: "vec3"}
LOWEST = {"value": -1, "gradient": -1, "simplex": -1, "worley": 0, "fbm": -1, "ridged": 0}
OCTAVES = {"fbm": [4], "ridged": [4]}
COUNT = 4000


def call(name, *seed):
    return f"noise.{name}({', '.join(map(str, ['p', *OCTAVES.get(name, []), *seed]))})"


class Samples:
    """Every kind of noise at several groups of points, from one run."""

    def __init__(self, axes):
        rng = np.random.default_rng(axes)
        near = rng.uniform(-30, 30, (COUNT, axes))
        faces = np.where(rng.random(near.shape) < 0.5, near.round(), near)
        groups = {
            "near": near,
            "lattice": near.round(),
            "before": faces - 1e-4,
            "after": faces + 1e-4,
            "diagonal": near[:, :1].repeat(axes, axis=1),
            "far": rng.choice([-1, 1], near.shape) * 10 ** rng.uniform(-10, 30, near.shape),
            "bad": np.where(np.arange(axes) == 0, rng.choice([np.nan, np.inf, -np.inf], (COUNT, 1)), near),
        }
        self.points = {group: points.astype("f4").astype("f8") for group, points in groups.items()}
        calls = {call(name, "seed"): "f32" for name in LOWEST}
        p = np.vstack([*self.points.values(), self.points["near"]]).astype("f4")
        seeds = np.repeat([-7] * len(groups) + [-6], COUNT).astype("i4")
        self.results = evaluate(calls, p=(TYPES[axes], p.squeeze()), seed=("i32", seeds))

    def of(self, name, group):
        return self.results[call(name, "seed")].reshape(-1, COUNT)[[*self.points, "reseeded"].index(group)]


@pytest.fixture(scope="module", params=TYPES, ids=TYPES.get)
def samples(request):
    return Samples(request.param)


@pytest.mark.parametrize("name", LOWEST)
class TestEveryKind:
    def test_matches_its_definition(self, samples, name):
        for group in "near", "lattice", "diagonal":
            expected = getattr(reference, name)(samples.points[group], *OCTAVES.get(name, []), -7)
            assert_allclose(samples.of(name, group), expected, rtol=0, atol=1e-4)

    def test_stays_in_its_range_and_spreads_over_it(self, samples, name):
        values = np.hstack([samples.of(name, group) for group in ("near", "lattice", "diagonal", "far")])
        assert LOWEST[name] <= values.min()
        assert values.max() <= 1
        assert np.ptp(values) > 0.5 * (1 - LOWEST[name])

    def test_has_no_seam_between_cells(self, samples, name):
        assert_allclose(samples.of(name, "before"), samples.of(name, "after"), rtol=0, atol=0.01)

    def test_another_seed_is_unrelated(self, samples, name):
        """Not quite, for ridges on a line: every seed has one at each whole number."""
        assert abs(np.corrcoef(samples.of(name, "near"), samples.of(name, "reseeded"))[0, 1]) < 0.4

    def test_gives_nan_where_there_is_no_point(self, samples, name):
        assert np.isnan(samples.of(name, "bad")).all()


def test_gradient_noise_is_zero_on_the_lattice(samples):
    assert_array_equal(samples.of("gradient", "lattice"), 0)


def test_the_seed_is_zero_by_default_and_an_integer_is_a_point():
    calls = {call(name, *seed): "f32" for name in LOWEST for seed in ([], [0])}
    whole = np.arange(-50, 50)
    floats = evaluate(calls, p=("f32", whole.astype("f4")), on=DEVICES[:1])
    integers = evaluate(calls, p=("i32", whole.astype("i4")), on=DEVICES[:1])
    for name in LOWEST:
        assert_array_equal(floats[call(name)], floats[call(name, 0)])
        assert_array_equal(floats[call(name)], integers[call(name)])


@pytest.mark.parametrize("name", OCTAVES)
def test_any_count_of_octaves_is_allowed(name):
    counts = np.array([-(2**31), -1, *range(18), 2**31 - 1], "i4")
    p = np.full((len(counts), 2), (0.25, -0.5), "f4")
    [values] = evaluate({f"noise.{name}(p, n)": "f32"}, p=("vec2", p), n=("i32", counts)).values()
    expected = [np.sum(getattr(reference, name)(p[:1].astype("f8"), n, 0)) for n in counts.clip(0, 16)]
    assert_allclose(values, expected, rtol=0, atol=1e-5)
    assert values[-1] == values[-2] == values[-3]


@pytest.mark.parametrize("name", OCTAVES)
def test_the_worst_case_follows_the_octaves(name):
    def ops(count):
        return worst_case(f"noise.{name}(p, {count})", "f32", p="vec3", n="i32")

    each = ops(2) - ops(1)
    assert each > 0
    assert ops(4) == ops(1) + 3 * each
    assert ops(1000) == ops(16) == ops(1) + 15 * each
    assert ops(16) <= ops("n") < ops(16) + each
