"""The travelling salesman: visit some cities in the unit square by the shortest round trip."""

import numpy as np

from azero import RandomStart, ScoredBatchGame, Survey, kernel

HERE, LENGTH = -2, -1  # a state is each city's x and y, each city's place in the tour, and these
FEATURES = 8


@kernel
def distance(state, one, other):
    return np.hypot(state[2 * one] - state[2 * other], state[2 * one + 1] - state[2 * other + 1])


@kernel
def travel(states, actions, cities):
    after = states.copy()
    for row in range(len(after)):
        state, city = after[row], actions[row]
        here = int(state[HERE])
        state[LENGTH] += distance(state, here, city)
        state[HERE] = city
        state[2 * cities + city] = state[2 * cities + here] + 1
        if state[2 * cities + city] == cities:
            state[LENGTH] += distance(state, city, 0)
    return after


@kernel
def look_around(states, cities):
    """Describe the cities that still matter, as seen from here with home on the x axis."""
    items = np.zeros((len(states), 1, cities, FEATURES), np.float32)
    for row in range(len(states)):
        state = states[row]
        here = int(states[row, HERE])
        angle = np.arctan2(state[1] - state[2 * here + 1], state[0] - state[2 * here])
        cosine, sine = np.cos(angle), np.sin(angle)
        for city in range(cities):
            if state[2 * cities + city] and city != here and city != 0:
                continue
            east = state[2 * city] - state[2 * here]
            north = state[2 * city + 1] - state[2 * here + 1]
            away = distance(state, here, city)
            item = items[row, 0, city]
            item[0] = 4 * (cosine * east + sine * north)
            item[1] = 4 * (cosine * north - sine * east)
            item[2] = 4 * away
            item[3] = 4 * distance(state, 0, city)
            item[4] = item[0] / (item[2] + 0.1)
            item[5] = item[1] / (item[2] + 0.1)
            item[6] = 2 * (city == here)
            item[7] = 2 * (city == 0)
    return items


class Salesman(RandomStart, ScoredBatchGame):
    action_planes, seats, has_items = 0, 1, True
    usual_boards = ("1x1",)

    def __init__(self, board, cities=20):
        super().__init__(board)
        self.cities = self.extra_actions = cities

    def random_instance(self, rng):
        return rng.random(2 * self.cities, np.float32)

    def start_of(self, instance):
        state = np.zeros(3 * self.cities + 2, np.float32)
        state[: 2 * self.cities] = instance
        state[2 * self.cities] = 1  # city 0 is home. A city that is not yet visited has a 0
        return state

    def step_batch(self, states, actions):
        return travel(states, actions.astype(np.int64), self.cities)

    def survey(self, states):
        unvisited = states[:, 2 * self.cities : HERE] == 0
        results = np.where(unvisited.any(axis=1), np.nan, 0).astype(np.float32)
        return Survey(np.zeros(len(states), np.int8), unvisited, results)

    def returns_batch(self, states):
        return -states[:, LENGTH:]

    def encode_batch(self, states, features):
        return look_around(states, self.cities)

    def move_name(self, action):
        return f"c{action}"

    def as_svg(self, state):
        cities = 5 + 90 * state[: 2 * self.cities].reshape(-1, 2)
        order = state[2 * self.cities : HERE]
        way = [city for city in np.argsort(order) if order[city]] + [0] * int(order.all())
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in cities[way])
        shapes = [f'<polyline points="{points}" fill="none" stroke="teal" stroke-width="0.7"/>']
        for city, (x, y) in enumerate(cities):
            shapes.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="1"/>')
            shapes.append(f'<text x="{x + 1:.1f}" y="{y - 1:.1f}" font-size="3">c{city}</text>')
        frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 102 100">'
        return frame + "".join(shapes) + "</svg>"
