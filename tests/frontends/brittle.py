"""A user's game that passes its check, and fails later."""

import sys

from tests.toys import Pile

GAME = {"game": {"_target_": "tests.frontends.brittle.Brittle"}, "board": "3x3"}


class Brittle(Pile):
    fails_at = None
    """A step from so many stones raises."""
    exits, solvable = False, True

    def step(self, state, action):
        if state[0] == self.fails_at:
            if self.exits:
                sys.exit(3)
            raise KeyError("no such stone")
        return super().step(state, action)


class Buttons(Pile):
    """The same game without any move on the board."""

    action_planes, extra_actions = 0, 9
