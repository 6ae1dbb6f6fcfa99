"""`azero export`."""

import onnx
from pydantic import Field

from azero.agents.factory import AgentFactory, searcher_of
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings
from azero.agents.spec import read_spec
from azero.base.errors import InputError
from azero.base.files import FileKind, out_file, write_atomically
from azero.base.settings import Settings
from azero.cli.command import Command
from azero.games.catalog import GameConfig
from azero.inference.load import exported
from azero.net.settings import NetConfig
from azero.run.tracking import console

USAGE = """
    usage: azero export player=PATH [out=FILE]

    Write a network as an ONNX file, for any batch and board size. It maps `planes` to `logits` and
    `value`, without search. The manual's page on export describes the planes, and the `ends` that
    chess has in place of `logits`.

      azero export player=gomoku8
      azero export player=runs/sizes out=sizes.onnx
"""
EXPORT = FileKind(
    "a network that azero exported",
    # An ONNX file starts with its producer. Release 1 left torch's name on a user's network.
    rb"(?s)\A\x08.\x12(\x05azero|\x07pytorch(?=.*\x06planes).*/network/)",
)


class ExportConfig(Settings):
    """A network, and the file for it."""

    player: str | None = None
    """A checkpoint file, a run folder, or the name of a shipped checkpoint."""
    out: str | None = Field(default=None, min_length=1)
    """The file to write. By default the player's name with .onnx, in the working folder."""
    game: GameConfig = GameConfig()
    net: NetConfig = NetConfig()


def export(config: ExportConfig) -> None:
    """Write the network, and say what it takes and gives."""
    if not config.player:
        raise InputError("name the network, as in player=gomoku8 or player=runs/NAME")
    spec = read_spec(config.player)
    usual = spec.checkpoint and searcher_of(spec.checkpoint.about.learner) is NetworkAgent
    if not (usual and spec.checkpoint and spec.path and spec.checkpoint.about.network):
        raise InputError(
            f"{spec.text} has no AlphaZero network to export. "
            "Name a checkpoint or a run folder of learner=alphazero."
        )
    factory = AgentFactory([spec], PlayerSettings(game=config.game, net=config.net), [])
    name = spec.path.resolve().name.removesuffix(".safetensors")
    out = out_file(config.out or f"{name}.onnx", spec.path, kind=EXPORT)
    model = exported(spec.checkpoint, factory.games[0])
    facts = {
        "game": spec.checkpoint.about.game.label,
        "boards": " ".join(spec.checkpoint.about.boards),
        "features": str(spec.checkpoint.about.network.features).lower(),
    }
    onnx.helper.set_model_props(model, facts)
    write_atomically(out, model.SerializeToString())
    console.say(f"Wrote {out}: " + ", ".join(f"{key} {value}" for key, value in facts.items()))
    for role, ports in (("input", model.graph.input), ("output", model.graph.output)):
        for port in ports:
            axes = (axis.dim_param or axis.dim_value for axis in port.type.tensor_type.shape.dim)
            console.say(f"{role:<8}{port.name:<8}float32 [{', '.join(map(str, axes))}]")


COMMAND = Command("export", USAGE, ExportConfig, export, ("game",))
