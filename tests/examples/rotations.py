"""Rotation matrices that owe nothing to quaternions. Vectors are rows."""

import numpy as np


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def rodrigues(axis, angle):
    k = np.cross(np.eye(3), unit(axis)[:, None, :])
    return np.eye(3) + np.sin(angle)[:, None, None] * k + (1 - np.cos(angle))[:, None, None] * (k @ k)
