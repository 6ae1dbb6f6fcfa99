"""PGN, as the players of chess and of Othello write it: tags in brackets, then numbered moves."""

import re
from collections.abc import Iterator

from azero.base.errors import InputError

TAG = r'\[\s*(?P<tag>\w+)\s+"(?P<value>(?:[^"\\\n]|\\.){0,1000})"\s*\]'


def _tokens(result: str) -> re.Pattern[str]:
    return re.compile(
        rf"""{TAG}
        | \{{[^{{}}]*\}} | ;.* | ^[%\#].* | \$\d+ | \d*\.+ | [!?,]+  # comments, marks and numbers
        | (?P<end>\*|{result})
        | (?P<bracket>[()])
        | (?P<move>[^\s(){{}};!?,]+|\S)""",
        re.VERBOSE | re.MULTILINE,
    )


def pgn_games(text: str, result: str) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Yield each game's tags and its main line. `result` is the pattern of a game's end."""
    tags: dict[str, str] = {}
    moves: list[str] = []
    depth, ended = 0, False
    for token in _tokens(result).finditer(text):
        if token["bracket"]:
            depth += 1 if token["bracket"] == "(" else -1
        if depth:
            continue
        next_tags = token["tag"] and (moves or ended or token["tag"] in tags)
        if next_tags or (token["move"] and ended):
            yield tags, moves
            tags = {}
            moves = []
            ended = False
        if token["tag"]:
            tags[token["tag"]] = token["value"].replace('\\"', '"')
        elif token["move"]:
            moves.append(token["move"])
        elif token["end"]:
            tags.setdefault("Result", token["end"])
            ended = True
    if depth:
        raise InputError("its brackets do not pair up. Close each variation.")
    yield tags, moves
