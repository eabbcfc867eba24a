"""The ray-marched picture: its geometry against NumPy, and its colours against the one in the README."""

from pathlib import Path

import noise_reference
import numpy as np
from numpy.testing import assert_allclose
from PIL import Image
from rotations import rodrigues, unit
from runner import DEVICES, ROOT

SOURCE = ROOT / "examples/raymarch.bridle"
SKY, WATER, LAND, GOLD = range(4)
EYE, CENTRE = np.array([0, 1, 8]), np.array([0, 1.75, 0])
PROBE = """
let rays = input(vec3)
let hits = output(Hit)
fn element(i) { hits[i] = trace(vec3(0.0, 1.0, 8.0), rays[i]) }
"""


def distance_to_rings(p):
    p = p - CENTRE
    distances = [np.linalg.norm(p, axis=1) - 0.6]
    for turn, radius in zip(
        rodrigues(np.array([[0.3, 1, 0], [1, 0, 0], [0, 1, 0]]), np.array([0.6, 1.1, -1.4])),
        (1.35, 1.13, 0.91),
        strict=True,
    ):
        p = p @ turn.T
        distances.append(np.hypot(np.hypot(p[:, 0], p[:, 1]) - radius, p[:, 2]) - 0.07)
    return np.min(distances, axis=0)


def height_above_land(p):
    ground = p[:, ::2]
    rise = np.sin(np.pi / 2 * np.interp(np.linalg.norm(ground, axis=1), (25, 95), (0, 1))) ** 2
    return p[:, 1] + 2 - 17 * rise * noise_reference.ridged(0.011 * ground, 5, 5)


def test_rays_stop_at_the_first_surface(bridle):
    scene = SOURCE.read_text().partition("// ---- Light")[0].replace("let picture", "// ")
    Path("probe.bridle").write_text(scene + PROBE)
    rays = unit(np.random.default_rng(1).uniform((-0.4, -0.1, -1), (0.4, 0.3, -1), (600, 3)))
    hits = bridle.run("probe.bridle", on=DEVICES[:1], rays=rays.astype("f4"))["hits"]
    what, away = hits["what"], hits["away"]
    assert np.bincount(what, minlength=4).min() > 30

    for surface, gap in {WATER: lambda p: p[:, 1], LAND: height_above_land, GOLD: distance_to_rings}.items():
        assert_allclose((gap(EYE + away[:, None] * rays) / away)[what == surface], 0, atol=0.002)
        on_the_way = EYE + np.linspace(0, 0.99, 100)[:, None, None] * (away[:, None] * rays)
        assert gap(on_the_way.reshape(-1, 3)).min() > 0


def test_a_thumbnail_looks_like_the_published_picture(bridle):
    thumbnail = bridle.run(SOURCE, "--shape", "20x48", samples=1)["picture"]
    published = Image.open(ROOT / "docs/images/raymarch.png").convert("RGB")
    assert np.median(abs(np.array(published.resize((48, 20), Image.NEAREST), int) - thumbnail)) <= 2
