"""Writes sample inputs for the examples into the current folder."""

import numpy as np

rng = np.random.default_rng(1)

# Fields of 64 × 64 pixels, each as green as chance has it, with one corner outside the satellite's swath.
y, x = np.mgrid[:1024, :1024]
green = rng.random((16, 16))[y // 64, x // 64]
for band, level in {"nir": 1500 + 4000 * green, "red": 2500 - 2000 * green}.items():
    np.save(band, np.where(x + y < 300, 0, rng.normal(level, 80)).astype("u2"))
water, soil, crop = (20, 60, 140), (200, 170, 110), (0, 110, 30)
np.save("palette", np.vstack([np.linspace(water, soil, 128), np.linspace(soil, crop, 128)]).astype("u1"))

trades = np.zeros(1_000_000, [("time", "i8"), ("symbol", "i4"), ("shares", "i8"), ("price", "f8")])
trades["time"] = 1_700_000_000 * 10**9 + rng.integers(1, 10**7, len(trades)).cumsum()
trades["symbol"] = rng.integers(0, 8, len(trades))
trades["shares"] = rng.normal(0, 3000, len(trades))
trades["price"] = (100 * np.exp(rng.normal(0, 1e-4, len(trades)).cumsum())).round(2)
np.save("trades", trades)

particles = np.zeros(1_000_000, [("position", "f4", 3), ("velocity", "f4", 3), ("life", "f4")])
particles["position"] = rng.uniform((-3, 0, -3), (3, 7, 3), (len(particles), 3))
particles["velocity"] = rng.normal(0, (1, 5, 1), (len(particles), 3))
particles["life"] = rng.uniform(-0.5, 3, len(particles))
np.save("particles", particles)

np.save("cells", (rng.random((1024, 1024)) < 0.3).astype("u1"))
np.save("plate", np.where(np.hypot(x - 400, y - 500) < 100, 100.0, 20.0))
