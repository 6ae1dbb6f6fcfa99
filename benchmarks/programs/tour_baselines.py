"""Print the mean gaps of two classic heuristics on a file that `solve_tours.py` wrote."""

import json
import sys
from itertools import combinations

import numpy as np

from azero.base.arrays import Array


def nearest_neighbour(distances: Array) -> list[int]:
    tour = [0]
    while left := [city for city in range(len(distances)) if city not in tour]:
        tour.append(left[distances[tour[-1], left].argmin()])
    return tour


def two_opt(distances: Array, tour: list[int]) -> list[int]:
    """Reverse the stretch that shortens the tour most, until none does."""
    while True:
        stretches = combinations(range(1, len(tour) + 1), 2)
        changed = [tour[:first] + tour[first:end][::-1] + tour[end:] for first, end in stretches]
        best = min(changed, key=lambda other: length(distances, other))
        if length(distances, best) > length(distances, tour) - 1e-9:
            return tour
        tour = best


def length(distances: Array, tour: list[int]) -> float:
    return float(distances[tour, tour[1:] + tour[:1]].sum())


def mean_gaps(path: str) -> dict[str, float]:
    gaps = []
    for row in np.loadtxt(path, delimiter=",", skiprows=1):
        cities = row[:-1].reshape(-1, 2)
        distances = np.linalg.norm(cities[:, None] - cities, axis=2)
        greedy = nearest_neighbour(distances)
        tours = greedy, two_opt(distances, greedy)
        gaps.append([length(distances, tour) / row[-1] - 1 for tour in tours])
    return dict(zip(("nearest", "two_opt"), np.mean(gaps, axis=0).tolist(), strict=True))


if __name__ == "__main__":
    print(json.dumps(mean_gaps(sys.argv[1])))
