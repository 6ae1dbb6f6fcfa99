"""Short names for tables, which hold only what differs between the players."""

from collections.abc import Sequence
from pathlib import Path

from azero.agents.spec import Spec


def short_labels(specs: Sequence[Spec]) -> dict[str, str]:
    """Return a label for each spec's text. A checkpoint's is `RUN@ITERATION:SIMULATIONS:OPTIONS`.

    Where that would confuse two players, all keep their full text.
    """
    texts = {spec.text: spec.text for spec in specs}
    stored = list({spec.text: spec for spec in specs if spec.path}.values())
    if len(stored) < 2:
        return texts
    places = [_place(spec).absolute() for spec in stored]
    shared = next((up for up in places[0].parents if all(up in p.parents for p in places)), None)
    several_of_a_run = len({spec.path for spec in stored}) > len(set(places))
    counts_differ = len({spec.number for spec in stored if spec.uses_network}) > 1
    labels = dict(texts)
    for spec, place in zip(stored, places, strict=True):
        name = place.relative_to(shared or place.anchor).as_posix()
        if several_of_a_run and spec.run:
            parts = [f"{name}@{_stage(spec)}"]
        else:
            parts = [min(name, spec.source, key=len)]
        if counts_differ and spec.uses_network:
            parts.append(str(spec.number))
        parts += [own for own in spec.options if any(own not in s.options for s in stored)]
        labels[spec.text] = ":".join(parts)
    return labels if len(set(labels.values())) == len(labels) else texts


def _place(spec: Spec) -> Path:
    """Return its run, or else its file or shipped name as it was typed."""
    return spec.run or Path(spec.source.removesuffix(".safetensors"))


def _stage(spec: Spec) -> str:
    """Name a checkpoint within its run: by its iteration, or as best or latest."""
    if spec.path is None or spec.path == spec.run:
        return "best"
    return spec.path.stem.lstrip("0") or "0"
