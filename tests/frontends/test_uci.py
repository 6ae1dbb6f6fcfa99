"""azero as a chess engine."""

import queue
import re
from concurrent.futures import ThreadPoolExecutor

import chess
import chess.engine
import pytest

from azero.frontends.uci.limits import Limits
from azero.frontends.uci.player import UciPlayer, UciSettings
from azero.frontends.uci.protocol import Engine
from tests.helpers import AZERO

MATE_IN_TWO = "position fen k7/8/2K5/8/8/8/8/7R w - - 0 1"


class Client:
    def __init__(self, thread, **settings):
        self.lines = queue.Queue()
        self.engine = Engine(
            UciPlayer(UciSettings(**settings), self.lines.put), thread, self.lines.put
        )

    def ask(self, *commands, until="bestmove"):
        for command in commands:
            self.engine.hear(command)
        heard = [self.lines.get(timeout=120)]
        while not heard[-1].startswith(until):
            heard.append(self.lines.get(timeout=120))
        return heard


@pytest.fixture(scope="module")
def client():
    with ThreadPoolExecutor(1) as thread:
        client = Client(thread)
        yield client
        client.engine.stop()


def test_python_chess_plays_a_timed_game_with_pondering():
    board = chess.Board("8/8/8/4k3/8/8/8/KQ6 w - - 0 1")
    command = [*AZERO, "engine", "protocol=uci"]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=180) as engine:
        limit = chess.engine.Limit(white_clock=60, black_clock=60, nodes=400)
        while not board.is_game_over(claim_draw=True):
            answer = engine.play(board, limit, ponder=True, info=chess.engine.INFO_ALL)
            assert answer.info["pv"][0] == answer.move
            assert answer.info["score"].white() > chess.engine.Cp(100)
            board.push(answer.move)
    assert board.result() == "1-0"


def test_a_mate_is_announced_with_its_line(client):
    *_, info, best = client.ask(MATE_IN_TWO, "go nodes 2000")
    assert re.search(r" score mate 2 .* pv (c6b6 a8b8 h1h8|c6c7 a8a7 h1a1)$", info)
    assert best == "bestmove {} ponder {}".format(*info.split()[-3:])


@pytest.mark.parametrize(
    ("go", "leave"), [("go infinite", "stop"), ("go ponder nodes 9", "ponderhit")]
)
def test_an_open_ended_search_answers_only_when_it_is_told_to(client, go, leave):
    client.ask("position fen k7/8/1K6/8/8/8/8/7R w", go, until="info")
    assert client.ask("isready", until="readyok") == ["readyok"]
    assert client.ask(leave) == ["bestmove h1h8"]


def test_stop_and_isready_are_heard_while_it_searches(client):
    client.ask("position startpos", "go movetime 600000", "isready", until="readyok")
    assert chess.Move.from_uci(client.ask("stop")[-1].split()[1]) in chess.Board().legal_moves


def test_searchmoves_narrows_the_search_and_leaves_no_trace(client):
    queen_hangs = "position startpos moves e2e4 e7e5 g1f3 d8h4"
    info, best = client.ask(queen_hangs, "go searchmoves a2a3 h2h3 nodes 40")[-2:]
    assert best.split()[1] in ("a2a3", "h2h3") and " nodes 40 " in info
    assert client.ask("go nodes 40")[-1].split()[1] == "f3h4"


@pytest.mark.parametrize(
    "position",
    [
        "startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3,
        "fen k7/8/8/8/8/8/8/KR6 w - - 120 90",
        "fen k7/8/8/8/8/8/8/K7 w",
    ],
)
def test_it_plays_on_past_a_draw(client, position):
    assert client.ask(f"position {position}", "go nodes 20")[-1].split()[1] != "0000"


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("startpos moves e2e5", "cannot play 'e2e5'"),
        ("startpos moves f2f3 e7e5 g2g4 d8h4", "mate 0"),
    ],
)
def test_where_it_has_no_move_it_says_why_and_goes_on(client, position, message):
    heard = client.ask(f"position {position}", "go nodes 5")
    assert message in heard[0] and heard[-1] == "bestmove 0000"
    assert "no option Hash" in client.ask("setoption name Hash value 16", until="info")[0]
    assert client.ask("ucinewgame", "go depth 2")[-1] != "bestmove 0000"


def test_any_player_plays_any_board():
    with ThreadPoolExecutor(1) as thread:
        client = Client(thread, player="rules")
        client.ask("setoption name UCI_Variant value gardner", "isready", until="readyok")
        assert client.ask("position fen k4/5/1K3/5/4R w", "go") == ["bestmove e1e5"]


@pytest.mark.parametrize(
    ("words", "mover", "seconds"),
    [
        ("movetime 500", 0, 0.4),
        ("wtime 62000 btime 3000 winc 1000 binc 0", 0, 2.9),
        ("wtime 60000 btime 8000 winc 1000 binc 0", 1, 0.1),
        ("wtime 3000 winc 5000", 0, 0.4),
        ("wtime 10000 movestogo 1", 0, 3.9),
    ],
)
def test_the_clock_is_shared_out(words, mover, seconds):
    assert Limits(words.split(), mover, overhead=0.1).seconds == pytest.approx(seconds)
