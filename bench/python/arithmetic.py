"""NumPy-style programs on 1080p and one thread, decorated against undecorated. Arguments pick programs by name."""

import statistics
import sys
import time

import minihalide as mh
import numpy as np

MEAN, DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
SEPIA = np.array([[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]])
CURVE = (255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)


def blend(a, b, alpha=0.3):
    return np.clip(a * alpha + b * (1 - alpha) + 10, 0, 255).astype(np.uint8)


def gray(a, b):
    return (0.114 * a[..., 0] + 0.587 * a[..., 1] + 0.299 * a[..., 2]).astype(np.uint8)


def tensor(a, b):
    x = (a[..., ::-1].astype(np.float32) / 255 - MEAN) / DEVIATION
    return np.ascontiguousarray(x.transpose(2, 0, 1)[None])


def green_screen(a, b):
    blue, green, red = (a[..., c].astype(int) for c in range(3))
    mask = (green > 100) & (green - red > 30) & (green - blue > 30)
    result = a.copy()
    result[mask] = b[mask]
    return result


def sobel(a, b):
    p = np.pad(a[..., 1].astype(np.float32), 1, mode="edge")
    dx = p[:-2, 2:] + 2 * p[1:-1, 2:] + p[2:, 2:] - p[:-2, :-2] - 2 * p[1:-1, :-2] - p[2:, :-2]
    dy = p[2:, :-2] + 2 * p[2:, 1:-1] + p[2:, 2:] - p[:-2, :-2] - 2 * p[:-2, 1:-1] - p[:-2, 2:]
    return np.sqrt(dx**2 + dy**2).clip(0, 255).astype(np.uint8)


def stretch(a, b):
    x = a.astype(np.float32)
    return ((x - x.min()) / (x.max() - x.min()) * 255).astype(np.uint8)


def white_balance(a, b):
    means = a.mean(axis=(0, 1))
    return np.minimum(a * (means.mean() / means), 255).astype(np.uint8)


def sepia(a, b):
    return np.clip(a @ SEPIA.T, 0, 255).astype(np.uint8)


def gamma(a, b, exponent=2.2):
    return np.round(255 * (a / 255) ** (1 / exponent)).astype(np.uint8)


def motion(a, b):
    moved = np.abs(a.astype(np.int16) - b).max(axis=2) > 25
    return np.dstack([a[..., 0], a[..., 1], np.where(moved, 255, a[..., 2])])


def life(a, b):
    alive = a[..., 0] > 127
    count = sum(np.roll(alive, (dy, dx), (0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx)
    return (count == 3) | alive & (count == 2)


def curve(a, b):
    return np.hstack([a, CURVE[a]])


def error(a, b):
    return np.mean((a.astype(float) - b) ** 2)


def halve(a, b):
    return a.reshape(len(a) // 2, 2, -1, 2, 3).mean(axis=(1, 3)).astype(np.uint8)


def points(a, b):
    return (a.reshape(-1, 3) @ SEPIA.T).clip(0, 255).astype(np.uint8).reshape(a.shape)


PROGRAMS = [blend, gray, tensor, green_screen, sobel, stretch, white_balance, sepia, gamma, motion, life, curve]
PROGRAMS += [error, halve, points]
LAYOUTS = {
    "C order": lambda image: image,
    "Fortran": np.asfortranarray,
    "strided": lambda image: image.repeat(2, axis=1)[:, ::2],
}


def milliseconds(function, arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def compare(program, arguments):
    """The first call's time, and the median times of NumPy and of the kernel, which take turns."""
    kernel = mh.kernel(program, strict=True)
    first = milliseconds(kernel, arguments)
    np.testing.assert_allclose(kernel(*arguments), program(*arguments), rtol=1e-12, strict=True)
    turns = [(milliseconds(program, arguments), milliseconds(kernel, arguments)) for _ in range(5)]
    return first, *map(statistics.median, zip(*turns, strict=True))


def main(names):
    mh.set_num_threads(1)
    images = np.random.default_rng(0).integers(0, 256, (2, 1080, 1920, 3), np.uint8)
    inputs = {name: [arrange(image) for image in images] for name, arrange in LAYOUTS.items()}
    gains = {name: [] for name in LAYOUTS}
    print(f"{'ms':14}{'first call':>10}" + "".join(f"{name + ': NumPy':>18}{'ours':>7}{'':8}" for name in LAYOUTS))
    for program in (each for each in PROGRAMS if not names or each.__name__ in names):
        rows = {name: compare(program, arguments) for name, arguments in inputs.items()}
        line = f"{program.__name__:14}{rows['C order'][0]:10.1f}"
        for name, (_, theirs, ours) in rows.items():
            gains[name].append(theirs / ours)
            line += f"{theirs:18.1f}{ours:7.2f}{theirs / ours:7.1f}x"
        print(line, flush=True)
    print(f"{'geometric mean':24}" + "".join(f"{statistics.geometric_mean(each):32.1f}x" for each in gains.values()))


if __name__ == "__main__":
    main(sys.argv[1:])
