"""Derives the coefficients of the math functions. Needs mpmath and NumPy.

Those of src/api/transcendental.cpp, by the Remez exchange:
python3 tools/fit_polynomials.py | clang-format --assume-filename=x.hpp > src/api/math_polynomials.hpp

Those of Sigmoid and Erf in modules/dnn/ops/formulas.cpp, by Lawson's method, which also fits a quotient:
python3 tools/fit_polynomials.py dnn
"""

import argparse
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import mpmath as mp  # type: ignore
import numpy as np
from numpy.typing import NDArray

Real: TypeAlias = Any
Array: TypeAlias = NDArray[np.float64]
Function: TypeAlias = Callable[[Real], Real]

mp.mp.prec = 160
GRID = 300


def remez(points: list[Real], values: list[Real], weights: list[Real], powers: range) -> list[Real]:
    """The coefficients of these powers that minimise the greatest weighted error over the points."""
    count = len(powers) + 1
    nodes = [(len(points) - 1) * (2 * i + 1) // (2 * count) for i in range(count)]
    for _ in range(12):
        rows = [[points[n] ** p for p in powers] + [(-1) ** i / weights[n]] for i, n in enumerate(nodes)]
        fit = list(mp.lu_solve(mp.matrix(rows), mp.matrix([values[n] for n in nodes])))[:-1]
        errors = [
            w * (x ** powers[0] * mp.polyval(fit[::-1], x) - v) for x, v, w in zip(points, values, weights, strict=True)
        ]
        peaks = [0]
        for n, error in enumerate(errors):
            if error * errors[peaks[-1]] < 0:
                peaks.append(n)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = n
        while len(peaks) > count:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if len(peaks) < count or peaks == nodes:
            break
        nodes = peaks
    return fit


def rounded_fit(
    function: Function, weight: Function, low: Real, high: Real, terms: int, bits: int
) -> tuple[list[Real], Real]:
    """Rounds one coefficient at a time, and refits the later ones to make up for it.

    The higher powers alone cannot be fitted by exchange across zero, so there the first fit stands.
    """
    points = [(low + high) / 2 - (high - low) / 2 * mp.cos(mp.pi * (i + 0.5) / GRID) for i in range(GRID)]
    values = [function(x) for x in points]
    weights = [abs(weight(x)) for x in points]
    result = []
    for power in range(terms):
        if power == 0 or low >= 0:
            fit = remez(points, values, weights, range(power, terms))
        with mp.workprec(bits):
            result.append(+fit.pop(0))
        values = [v - result[-1] * x**power for x, v in zip(points, values, strict=True)]
    return result, max(abs(v * w) for v, w in zip(values, weights, strict=True))


def lawson(
    points: Array, values: Array, weights: Array, above: range, below: range, rounds: int
) -> tuple[Array, Array, float]:
    """The coefficients, at these powers, of the P / (1 + Q) with the least greatest weighted error; and that error.

    Each round solves P - values Q = values by least squares, with more stress on the points that were furthest off.
    """
    upper, lower = (points[:, None] ** np.array(powers, int) for powers in (above, below))
    rows = np.hstack([upper, -values[:, None] * lower])
    stress, divisor = np.ones(len(points)), np.ones(len(points))
    for _ in range(rounds):
        scale = np.sqrt(stress) * weights / divisor
        p, q = np.split(np.linalg.lstsq(rows * scale[:, None], values * scale)[0], [len(above)])
        divisor = 1 + lower @ q
        errors = abs(upper @ p / divisor - values) * weights
        stress = stress * errors / (stress @ errors)
    return p, q, float(errors.max())


def odd(function: Function, first_terms: list[Real]) -> tuple[Function, Function]:
    """The rest of an odd series in s after its first terms, as a function of z = s^2, and its relative weight."""
    order = 2 * len(first_terms) + 1

    def rest(z: Real) -> Real:
        s = mp.sqrt(z)
        return (function(s) - sum(c * s ** (2 * i + 1) for i, c in enumerate(first_terms))) / s**order

    return rest, lambda z: mp.sqrt(z) ** order / function(mp.sqrt(z))


def log_ratio(s: Real) -> Real:
    return 2 * mp.atanh(s)


LOG_LIMIT = (3 - 2 * mp.sqrt(2)) ** 2
# Name, meaning, (function, weight), interval, and the number of terms for float32 and for float64 (0 for none).
POLYNOMIALS: list[tuple[str, str, tuple[Function, Function], Real, Real, int, int]] = [
    (
        "Exp",
        "e^r = 1 + r + r^2 P(r), for |r| <= ln(2) / 2.",
        (lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r)),
        -mp.mpf("0.347"),
        mp.mpf("0.347"),
        5,
        10,
    ),
    (
        "Log",
        "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2), for |s| <= 3 - 2 sqrt(2).",
        odd(log_ratio, [2]),
        0,
        LOG_LIMIT,
        3,
        7,
    ),
    (
        "FineLog",
        "The same = 2 s + 2/3 s^3 + s^5 P(s^2), with ten more bits.",
        odd(log_ratio, [2, mp.mpf(2) / 3]),
        0,
        LOG_LIMIT,
        3,
        7,
    ),
    ("Sin", "sin(r) = r + r^3 P(r^2), for |r| <= pi / 2.", odd(mp.sin, [1]), 0, (mp.pi / 2) ** 2, 4, 8),
    ("Atan", "atan(t) = t + t^3 P(t^2), for |t| <= 1.", odd(mp.atan, [1]), 0, mp.mpf(1), 8, 20),
    (
        "ErfNear",
        "erf(x) = x + x P(x^2), for |x| <= 1.",
        (lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z))),
        0,
        mp.mpf(1),
        7,
        0,
    ),
    (
        "ErfFar",
        "erf(1 + t) = 1 - e^P(t), for 0 <= t <= 3.",
        (lambda t: mp.log(mp.erfc(1 + t)), lambda t: mp.erfc(1 + t) / mp.erf(1 + t)),
        0,
        mp.mpf(3),
        7,
        0,
    ),
]


def print_header() -> None:
    print("// Written by tools/fit_polynomials.py. Coefficients run from the constant term up.")
    print("#pragma once\n\nnamespace mh::api {")
    for name, meaning, (function, weight), low, high, *sizes in POLYNOMIALS:
        wanted = [(terms, bits) for terms, bits in zip(sizes, (24, 53), strict=True) if terms]
        fits = [rounded_fit(function, weight, low, high, terms, bits) for terms, bits in wanted]
        errors = " and ".join(f"{float(error):.1e}" for _, error in fits)
        print(f"\n/// {meaning} Relative error{'s' * (len(fits) - 1)} {errors}.")
        for (coefficients, _), width, digits in zip(fits, (32, 64), (9, 17), strict=False):
            print(
                f"constexpr double k{name}{width}[] = {{{', '.join(f'{float(c):.{digits}g}' for c in coefficients)}}};"
            )
    print("\n}  // namespace mh::api")


def print_network_formulas() -> None:
    def listed(coefficients: Array) -> str:
        return "{" + ", ".join(f"{c!s}F" for c in coefficients[::-1].astype(np.float32)) + "}"

    f = np.linspace(-0.5, 0.5, 600)
    p, _, error = lawson(f, 2**f - 1, 2**-f, range(1, 6), range(0), 400)
    print(f"2^f = P(f), for |f| <= 1/2. Relative error {error:.1e} before rounding.\nP: {listed(np.r_[1, p])}")

    # Fitting in x^2 / 16 keeps the columns alike in size.
    x = 3.9 * np.sin(np.linspace(0.001, np.pi / 2, 500))
    ratio = np.array([math.erf(value) for value in x]) / x
    p, q, error = lawson(x * x / 16, ratio, 1 / ratio, range(5), range(1, 7), 300)
    print(f"erf(x) = x P(x^2) / Q(x^2), for |x| <= 3.9. Relative error {error:.1e} before rounding.")
    print(f"P: {listed(p / 16.0 ** np.arange(5))}\nQ: {listed(np.r_[1, q] / 16.0 ** np.arange(7))}")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("part", nargs="?", choices=["core", "dnn"], default="core")
{"core": print_header, "dnn": print_network_formulas}[parser.parse_args().part]()
