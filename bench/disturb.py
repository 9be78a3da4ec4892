"""Seeded copies of n x h x w byte images, as a worse camera or a worse light would give them."""

from __future__ import annotations

import cv2
import numpy as np
from binding import Array


def _bytes(values: Array) -> Array:
    result: Array = np.clip(values, 0, 255).round().astype(np.uint8)
    return result


def shifted(images: Array) -> Array:
    """Moved by up to 6% of the width, turned by up to 5 degrees and scaled by up to 5%."""
    random = np.random.default_rng(0)
    height, width = images.shape[1:]
    copies = []
    for image in images:
        angle, scale = random.uniform(-5, 5), random.uniform(0.95, 1.05)
        motion = np.array(
            cv2.getRotationMatrix2D((width / 2, height / 2), angle, scale), float
        )
        motion[:, 2] += random.uniform(-0.06, 0.06, 2) * width
        copies.append(
            cv2.warpAffine(
                image, motion, (width, height), borderMode=cv2.BORDER_REPLICATE
            )
        )
    return np.array(copies)


def noisy(images: Array) -> Array:
    """With Gaussian noise of 12 grey levels."""
    return _bytes(images + np.random.default_rng(0).normal(0, 12, images.shape))


def _relief(width: int, height: int) -> Array:
    """The depth, in pixels, of a head with a nose, eye sockets and lips."""
    x, y = np.meshgrid(np.linspace(-1, 1, width), np.linspace(-1, 1, height))
    depth = 0.8 * np.sqrt(np.maximum(1.25 - x * x - 0.45 * y * y, 0.02))
    for rise, at_x, at_y, across, down in (
        (0.33, 0, 0.12, 0.15, 0.25),
        (0.1, 0, -0.2, 0.1, 0.3),
        (-0.13, -0.42, -0.33, 0.25, 0.15),
        (-0.13, 0.42, -0.33, 0.25, 0.15),
        (0.06, 0, 0.58, 0.3, 0.1),
    ):
        depth += rise * np.exp(-(((x - at_x) / across) ** 2) - ((y - at_y) / down) ** 2)
    result: Array = (depth * width / 2).astype(np.float32)
    return result


def relit(images: Array) -> Array:
    """Painted on a head that one lamp lights from 50 to 90 degrees aside, with cast shadows."""
    random = np.random.default_rng(0)
    height, width = images.shape[1:]
    depth = _relief(width, height)
    slope_y, slope_x = np.gradient(depth)
    y, x = np.indices(depth.shape)
    copies = []
    for image in images:
        tilt = np.radians(random.uniform(50, 90))
        bearing = random.choice([0, np.pi]) + random.uniform(-1, 1)
        dx, dy = np.cos(bearing), np.sin(bearing)
        facing = np.cos(tilt) - np.sin(tilt) * (slope_x * dx + slope_y * dy)
        shade = np.maximum(facing, 0) / np.sqrt(1 + slope_x**2 + slope_y**2)
        lit = np.ones_like(depth)
        for step in range(1, width // 2, 2):
            toward_lamp = (
                (x + step * dx).astype(np.float32),
                (y + step * dy).astype(np.float32),
            )
            ground = cv2.remap(depth, *toward_lamp, cv2.INTER_LINEAR)
            lit[ground > depth + step / np.tan(tilt) + 0.2] = 0
        light = shade * cv2.GaussianBlur(lit, (0, 0), 0.6) + 0.035
        copies.append(image * light + random.normal(2, 0.8, image.shape))
    return _bytes(np.array(copies))
