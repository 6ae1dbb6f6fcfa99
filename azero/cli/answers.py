"""A player's answers to `azero analyze`, as JSON lines, a picture and summaries."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from azero.agents.agent import Analysis
from azero.agents.counting import agreed_result
from azero.arena.gaps import Gap, doubt_about, gaps_of
from azero.base.errors import clip
from azero.base.files import FileKind
from azero.games.notation import Notation
from azero.games.positions import Positions
from azero.games.records.record import Record
from azero.games.records.saved_games import settings_entry
from azero.run.tracking import console

ANSWERS = FileKind("an analysis", rb'\A\{"position": "[^\n]*", "move": [^\n]*, "policy": \{')


class Answers:
    """One answer for each of `records`. It is the result or the odds where nobody moves."""

    def __init__(self, records: list[Record], player: str, search: str) -> None:
        self.records = records
        self.player = player
        self.search = search
        self.by = f"{player} ({search})" if search else player
        """The player with its simulations and aids."""
        games = {record.game.board: record.game for record in records}
        self._notations = {board: Notation(game) for board, game in games.items()}
        self._found: dict[int, tuple[Analysis, int]] = {}
        self._solutions: dict[int, tuple[list[int], float]] = {}
        """By row: the moves with which it played on to the end, and the return there."""

    def add(self, rows: list[int], analysis: Analysis) -> None:
        """Take the player's view of the records at `rows`."""
        self._found |= {row: (analysis, index) for index, row in enumerate(rows)}

    def add_solutions(self, rows: list[int], ends: Positions) -> None:
        """Take the ends that it has played the records at `rows` to."""
        returns = self.records[rows[0]].game.returns_batch(ends.states)[:, 0].tolist()
        for index, row in enumerate(rows):
            before = len(self.records[row].actions or ())
            self._solutions[row] = ends.moves(index)[before:], returns[index]

    def lines(self) -> Iterator[str]:
        return (json.dumps(self._answer(row)) for row in range(len(self.records)))

    def _answer(self, row: int) -> dict[str, Any]:
        record = self.records[row]
        notation = self._notations[record.game.board]
        if record.over:
            answer = _outcome(record)
        elif record.by_chance:
            odds = {name: round(p, 6) for name, p in notation.odds(record.state).items()}
            answer = {"move": None, "policy": {}, "value": None, "odds": odds}
        else:
            answer = _view(record, notation, *self._found[row])
        if row in self._solutions:
            answer |= _solution(record, notation, *self._solutions[row])
        return {
            "position": record.write(notation),
            **answer,
            "game": record.game.name,
            "board": str(record.game.board),
            **settings_entry(record.game),
            "place": record.told.place or None,
            "player": self.player,
            "search": self.search or None,
        }

    def picture(self) -> str:
        """Draw the first position, with the policy on the board."""
        record, (analysis, _) = self.records[0], self._found[0]
        game = record.game
        notation = self._notations[record.game.board]
        policy = analysis.policy[0]
        likely = [int(a) for a in np.argsort(-policy, kind="stable") if policy[a] >= 0.005]
        state = record.state
        placed = likely if game.action_planes == 1 else []
        notes = {at[1]: f"{policy[a]:.0%}" for a in placed if (at := game.move_cells(state, a))}
        mover = notation.side(game.to_move(state))
        value = "none"
        if analysis.values is not None and game.has_returns:
            value = f"{analysis.values[0] * game.return_scale:+z.4g} still to come for {mover}"
        elif analysis.values is not None:
            value = f"{float(analysis.values[0]) + 0.0:+.2f} for {mover}"
        shares = ", ".join(f"{notation.name(state, a)} {policy[a]:.0%}" for a in likely[:9])
        komi = game.rule_settings().get("komi")
        rules = f"{game.name} {game.board}" + ("" if komi is None else f", komi {komi:g}")
        lines = [
            f"{rules}, {mover} to move\n",
            notation.draw(record.state, notes) + "\n",
            f"player     {self.by}",
            f"move       {notation.name(state, analysis.actions[0])}",
            f"value      {value}",
            f"policy     {shares}",
            f"best line  {notation.write(analysis.line or analysis.actions[:1], state)}",
        ]
        return "\n".join(lines)

    def mistakes(self) -> str:
        """Return a table of the moves that were none of the best, by set."""
        sets = defaultdict(list)
        everything = []
        for row, (analysis, index) in self._found.items():
            record = self.records[row]
            if record.best_moves:
                everything.append(analysis.actions[index] not in record.best_moves)
                if record.told.group is not None:
                    sets[clip(record.told.group) or "(none)"].append(everything[-1])
        rows = [
            (name, len(wrong), sum(wrong), f"{np.mean(wrong):.2%}")
            for name, wrong in [*sets.items(), ("all", everything)]
        ]
        table = console.table(["set", "positions", "mistakes", "mistake rate"], rows)
        return f"Mistakes of {self.by}\n{table}"

    def returns(self) -> str:
        """Return a table of what its solutions got, and their gap to the optima, by set."""
        sets = defaultdict(list)
        for row in self._solutions:
            if (group := self.records[row].told.group) is not None:
                sets[clip(group) or "(none)"].append(row)
        lines = []
        gap = None
        for name, rows in [*sets.items(), ("all", list(self._solutions))]:
            returns = np.array([self._solutions[row][1] for row in rows])
            optima = np.array([self.records[row].told.optimum for row in rows], float)
            gap = Gap.of(returns, optima, len(rows))
            optimal = f"{gap.optimal} of {gap.games}" if gap else "-"
            lines.append((name, len(rows), f"{returns.mean():.5g}", optimal, gap or "-"))
        table = console.table(["set", "instances", "mean return", "optimal", "gap"], lines)
        doubt = doubt_about([gap] if gap else [])
        return f"Solutions of {self.by}\n{table}" + (f"\nWarning: {doubt}" if doubt else "")


def _solution(record: Record, notation: Notation, moves: list[int], got: float) -> dict[str, Any]:
    solution = {"solution": notation.write(moves, record.state), "return": got}
    optimum = record.told.optimum
    if optimum is None:
        return solution
    return solution | {"optimum": optimum, "gap": float(gaps_of(np.array(got), np.array(optimum)))}


def _view(record: Record, notation: Notation, analysis: Analysis, index: int) -> dict[str, Any]:
    policy = analysis.policy[index]
    legal = notation.legal_moves(record.state)
    return {
        "move": notation.name(record.state, analysis.actions[index]),
        "policy": {name: round(float(policy[action]), 8) for name, action in legal.items()},
        "value": None if analysis.values is None else round(float(analysis.values[index]), 6) + 0.0,
    }


def _outcome(record: Record) -> dict[str, Any]:
    if record.game.has_returns:
        returns = record.game.returns_batch(record.state[None])[0].tolist()
        points = {"result": record.result, "returns": returns}
        return {"move": None, "policy": {}, "value": 0.0, **points}
    result = agreed_result(record) or 0
    value = result * (1 - 2 * record.game.to_move(record.state))
    return {"move": None, "policy": {}, "value": float(value), "result": result}
