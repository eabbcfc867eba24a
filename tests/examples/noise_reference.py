"""std.noise by its definitions, in f64 and in any dimension. Points are rows."""

from itertools import product

import numpy as np

STEPS = np.array([0x64D5DF01, 0x33C5575B, 0x94367A19])
GOLDEN = 0x9E3779B9


def mixed(key):
    """MurmurHash3's finaliser, before its last step."""
    h = (np.atleast_1d(key) % 2**32).astype("u4")
    h = (h ^ h >> 16) * np.uint32(0x85EBCA6B)
    return ((h ^ h >> 13) * np.uint32(0xC2B2AE35)).astype("i8")


def finished(h):
    return h ^ h >> 16


def lattice_hash(cell, seed, octave=0):
    return mixed(
        finished(mixed(seed + GOLDEN)) + octave * GOLDEN + cell.astype("i8") @ STEPS[: cell.shape[1]]
    )


def height(h):
    return 0.9999 * ((h / 2**31 + 1) % 2 - 1)


def direction(h, axes):
    if axes == 1:
        return height(h)[:, None]
    u, v = 1 - 2 * (h >> 16 & 1), 1 - 2 * (h >> 17 & 1)
    if axes == 2:
        v = v * np.tan(np.pi / 8)
        return np.where(h < 2**31, [u, v], [v, u]).T
    return np.choose(h * 3 >> 32, [[0 * u, u, v], [u, 0 * u, v], [u, v, 0 * u]]).T


def around(p, steps):
    return [np.floor(p) + step for step in product(steps, repeat=p.shape[1])]


def blended(p, at_corner):
    def weight(corner):
        t = 1 - abs(p - corner)
        return (6 * t**5 - 15 * t**4 + 10 * t**3).prod(axis=1)

    return sum(weight(corner) * at_corner(corner) for corner in around(p, (0, 1)))


def value(p, seed):
    return blended(p, lambda corner: height(lattice_hash(corner, seed)))


def gradient(p, seed, octave=0):
    def slope(corner):
        return (direction(lattice_hash(corner, seed, octave), p.shape[1]) * (p - corner)).sum(axis=1)

    return (2, 1.398, 0.9648)[p.shape[1] - 1] * blended(p, slope)


def simplex(p, seed, octave=0):
    """Adds every corner of the skewed cell, and so never has to find the simplex."""
    axes = p.shape[1]
    if axes == 1:
        return gradient(p, seed, octave)
    skew = np.eye(axes) + (np.sqrt(axes + 1) - 1) / axes
    total = 0
    for corner in around(p @ skew, (0, 1)):
        offset = p - corner @ np.linalg.inv(skew)
        slope = (direction(lattice_hash(corner, seed, octave), axes) * offset).sum(axis=1)
        total += np.maximum(0.5 - (offset**2).sum(axis=1), 0) ** 4 * slope
    return (92.41, 76.87)[axes - 2] * total


def worley(p, seed):
    """Searches two cells each way, one more than the module does."""
    shifts, size = [([16], 2**16), ([0, 16], 2**16), ([0, 10, 22], 2**10)][p.shape[1] - 1]
    nearest = 1
    for cell in around(p, range(-2, 3)):
        point = cell + (finished(lattice_hash(cell, seed))[:, None] >> shifts) % size / size
        nearest = np.minimum(nearest, np.linalg.norm(point - p, axis=1))
    return nearest


def octave(p, seed, k):
    return simplex(2**k * p + (2**k - 1) * 0.381966, seed, k)


def fbm(p, octaves, seed):
    return sum(octave(p, seed, k) / 2 ** (k + 1) for k in range(octaves))


def ridged(p, octaves, seed):
    return sum((1 - abs(octave(p, seed, k))) ** 2 / 2 ** (k + 1) for k in range(octaves))
