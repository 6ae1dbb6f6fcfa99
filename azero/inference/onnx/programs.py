"""Run a module other than a policy-value network, such as one step of a learned model."""

import contextlib

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.inference.calibration import HELD_OUT, MOST_STATES, agree_on
from azero.inference.evaluator import Program, Run
from azero.inference.onnx.graph import Session
from azero.inference.onnx.int8 import to_int8, vnni_session
from azero.inference.onnx.live_traces import program_model
from azero.inference.onnx.winograd import WinogradSession
from azero.inference.settings import Runtime


def exact_run(
    program: Program, shape: tuple[int, ...], game: Game, winograd: bool
) -> tuple[Run, Runtime]:
    """Return what runs it in fp32, and the runtime's name. It may raise UntraceableError."""
    model = program_model(program, shape, game)
    if winograd:
        with contextlib.suppress(ValueError):  # no layer would gain
            return _channels_last(WinogradSession(model)), "winograd"
    return Session(model), "onnx"


def int8_run(program: Program, planes: Array, game: Game) -> Run | None:
    if len(planes) < 2 * HELD_OUT:
        return None
    try:
        model = program_model(program, planes.shape[1:], game)
        graph, exact = to_int8(model, planes[:MOST_STATES], HELD_OUT)
        run = _channels_last(vnni_session(graph, list(exact)))
        rough = run(planes[:HELD_OUT])
    except Exception:  # ONNX Runtime's errors have no common base
        return None
    actions = np.tile(np.arange(game.actions, dtype=np.int32), (HELD_OUT, 1))
    return run if agree_on(rough, exact, game, actions) else None


def _channels_last(run: Run) -> Run:
    return lambda planes: run(planes.transpose(0, 2, 3, 1))
