"""std.quat against rotation matrices, which come from Rodrigues' formula."""

from types import SimpleNamespace

import numpy as np
import pytest
from kernels import evaluate
from numpy.testing import assert_allclose, assert_array_equal
from rotations import rodrigues, unit

COUNT = 300
CALLS = {
    "quat.IDENTITY": "vec4",
    "quat.axis_angle(axis, angle)": "vec4",
    "quat.axis_angle(vec3(0.0), angle)": "vec4",
    "quat.multiply(a, b)": "vec4",
    "quat.conjugate(a)": "vec4",
    "quat.inverse(3.0 * a)": "vec4",
    "quat.rotate(a, v)": "vec3",
    "quat.slerp(a, b, t)": "vec4",
    "quat.slerp(a, b, 0.0)": "vec4",
    "quat.slerp(a, b, 1.0)": "vec4",
    "quat.to_mat3(a)": "mat3",
    "quat.from_mat3(r)": "vec4",
    "quat.translation(v)": "mat4",
    "quat.scaling(scale)": "mat4",
    "quat.rotation(a)": "mat4",
    "quat.compose(v, a, scale)": "mat4",
    "quat.look_at(v, target, up)": "mat4",
    "quat.inverse(m)": "mat4",
    "quat.transform_point(m, v)": "vec3",
    "quat.transform_direction(m, v)": "vec3",
}


def quaternion(axis, angle):
    return np.column_stack([unit(axis) * np.sin(angle / 2)[:, None], np.cos(angle / 2)])


def matrix_of(q):
    assert_allclose(np.linalg.norm(q, axis=1), 1, atol=1e-6)
    q = q.astype("f8")
    return rodrigues(q[:, :3] + 1e-100, 2 * np.arctan2(np.linalg.norm(q[:, :3], axis=1), q[:, 3]))


def affine(linear, offset):
    m = np.tile(np.eye(4), (COUNT, 1, 1))
    m[:, :3, :3], m[:, :3, 3] = linear, offset
    return m


def assert_near(actual, expected):
    assert_allclose(actual, expected, rtol=2e-6, atol=5e-6)


@pytest.fixture(scope="module")
def given():
    rng = np.random.default_rng(1)
    axis, hinge, v, target, up = rng.normal(size=(5, COUNT, 3))
    angle = rng.uniform(-7, 7, COUNT)
    axis[:6], angle[:6] = np.tile(np.eye(3), (2, 1)), [np.pi] * 3 + [0, np.pi / 2, 2 * np.pi]

    # b is a further turn about the hinge: none, a tiny one, or up to half a circle. Half are negated.
    a, apart = quaternion(axis, angle), rng.uniform(0, 3.1, COUNT)
    apart[:40] = [0, 0, *np.geomspace(1e-7, 0.1, 38)]
    turn = quaternion(hinge, apart)
    vector = turn[:, 3:] * a[:, :3] + a[:, 3:] * turn[:, :3] + np.cross(turn[:, :3], a[:, :3])
    b = np.column_stack([vector, np.vecdot(turn * (-1, -1, -1, 1), a)])
    b[::2] *= -1

    # Cameras that look at themselves, that have no up, that look along it, and that nearly do.
    target[0], up[1], up[2:10] = v[0], 0, (target - v)[2:10]
    target[10:16], up[10:16] = v[10:16] + np.vstack([np.eye(3), -np.eye(3)]), np.tile(np.eye(3), (2, 1))
    up[16:30] = (target - v)[16:30] + np.geomspace(1e-7, 1e-2, 14)[:, None]

    t, scale, r = rng.random(COUNT), rng.uniform(0.5, 2, (COUNT, 3)), rodrigues(axis, angle)
    m = affine(r * scale[:, None, :] + rng.uniform(-0.1, 0.1, r.shape), hinge)
    return SimpleNamespace(
        axis=axis, angle=angle, hinge=hinge, apart=apart, a=a, b=b, t=t, r=r, m=m,
        v=v, scale=scale, target=target, up=up,
    )  # fmt: skip


@pytest.fixture(scope="module")
def got(given):
    """Bridle's matrices lie column first, so they are transposed on the way in and out."""
    types = {(): "f32", (3,): "vec3", (4,): "vec4", (3, 3): "mat3", (4, 4): "mat4"}
    inputs = {
        name: (types[x.shape[1:]], (x.mT if x.ndim == 3 else x).astype("f4"))
        for name, x in vars(given).items()
    }
    return {
        call.removeprefix("quat."): x.mT if x.ndim == 3 else x
        for call, x in evaluate(CALLS, **inputs).items()
    }


def test_axis_angle(given, got):
    assert_near(matrix_of(got["axis_angle(axis, angle)"]), given.r)
    assert (got["IDENTITY"] == (0, 0, 0, 1)).all()
    assert_array_equal(got["axis_angle(vec3(0.0), angle)"], got["IDENTITY"])


def test_a_quarter_turn_about_y_takes_z_to_x(got):
    assert_near(got["to_mat3(a)"][4] @ (0, 0, 1), (1, 0, 0))


def test_products_and_inverses(given, got):
    assert_near(matrix_of(got["multiply(a, b)"]), given.r @ matrix_of(given.b))
    assert_near(matrix_of(got["conjugate(a)"]), given.r.mT)
    assert_near(got["inverse(3.0 * a)"], given.a * (-1, -1, -1, 1) / 3)


def test_rotate(given, got):
    assert_near(got["rotate(a, v)"], np.matvec(given.r, given.v))


def test_slerp_turns_steadily_by_the_shorter_way(given, got):
    assert_near(matrix_of(got["slerp(a, b, t)"]), rodrigues(given.hinge, given.t * given.apart) @ given.r)
    assert_array_equal(got["slerp(a, b, 0.0)"], given.a.astype("f4"))
    assert_array_equal(
        got["slerp(a, b, 1.0)"], (given.b * np.sign(np.vecdot(given.a, given.b))[:, None]).astype("f4")
    )


def test_to_and_from_a_matrix(given, got):
    assert_near(got["to_mat3(a)"], given.r)
    assert_near(matrix_of(got["from_mat3(r)"]), given.r)


def test_transforms(given, got):
    translation, rotation = affine(np.eye(3), given.v), affine(given.r, 0)
    scaling = affine(np.eye(3) * given.scale[:, None], 0)
    assert_near(got["translation(v)"], translation)
    assert_near(got["rotation(a)"], rotation)
    assert_near(got["scaling(scale)"], scaling)
    assert_near(got["compose(v, a, scale)"], translation @ rotation @ scaling)
    assert_near(got["inverse(m)"], np.linalg.inv(given.m))
    assert_near(got["transform_point(m, v)"], (given.m @ translation)[:, :3, 3])
    assert_near(got["transform_direction(m, v)"], np.matvec(given.m[:, :3, :3], given.v))


def test_look_at_is_always_rigid_and_faces_its_target(given, got):
    camera = got["look_at(v, target, up)"]
    turn = camera[:, :3, :3]
    assert_near(camera, affine(turn, given.v))
    assert_near(turn @ turn.mT, np.broadcast_to(np.eye(3), turn.shape))
    assert_near(np.linalg.det(turn), 1)
    view = (given.target - given.v)[1:]
    assert_near(-turn[1:, :, 2], unit(view))
    assert_near(turn[30:, :, 0], unit(np.cross(view[29:], given.up[30:])))
