"""Write random instances of the travelling salesman with their shortest tours' lengths, as CSV.

python solve_tours.py COUNT SEED [CITIES] > tours.csv
"""

import sys

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def shortest_tour(cities):
    """Choose two roads at each city, and forbid the smaller loops that this gives, again and again.

    This is the method of Dantzig, Fulkerson and Johnson (1954), and its answer is exact.
    """
    count = len(cities)
    starts, ends = np.triu_indices(count, 1)
    lengths = np.linalg.norm(cities[starts] - cities[ends], axis=1)
    touching = [(starts == city) | (ends == city) for city in range(count)]
    rules = [LinearConstraint(np.array(touching, float), 2, 2)]
    exact = {"integrality": 1, "bounds": Bounds(0, 1), "options": {"mip_rel_gap": 0}}
    while True:
        chosen = milp(lengths, constraints=rules, **exact).x > 0.5
        roads = coo_array((np.ones(count), (starts[chosen], ends[chosen])), (count, count))
        loops, loop_of = connected_components(roads, directed=False)
        if loops == 1:
            return lengths[chosen].sum()
        for loop in range(loops):
            inside = (loop_of[starts] == loop) & (loop_of[ends] == loop)
            rules.append(LinearConstraint(inside.astype(float), 0, (loop_of == loop).sum() - 1))


def main(count, seed, cities=20):
    rng = np.random.default_rng(seed)
    print(*(f"{axis}{city}" for city in range(cities) for axis in "xy"), "length", sep=",")
    for _ in range(count):
        instance = rng.random((cities, 2)).round(4)
        print(*instance.ravel(), f"{shortest_tour(instance):.6f}", sep=",")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
