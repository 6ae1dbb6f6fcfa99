"""Call a rule's hooks on a forest, in the quickest way that each allows, and check its answers."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numba.core.errors import TypingError

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.jit import transient_kernel
from azero.base.parts import require, require_array
from azero.search.model import Expansion, Model
from azero.search.moves import Visit
from azero.search.node import Grown, Node
from azero.search.rules.rule import Leaves, Rule
from azero.search.simulation import NoSuchMoveError, NoValueError, Scratch, descend, revalue
from azero.search.tree import MOVE, Forest, Layout


def layout_of(rule: Rule) -> Layout:
    kind = type(rule)
    for attribute in ("network_outputs", "node_statistics"):
        names = getattr(rule, attribute)
        if not isinstance(names, tuple | list) or not all(isinstance(n, str) for n in names):
            raise InputError(f'{kind.__name__}.{attribute} must be a tuple of names, as ("a",) is.')
    taken = {"values", *(MOVE.names or ())}
    for name in rule.node_statistics:
        if name in taken or not name.isidentifier():
            raise InputError(f"{kind.__name__} cannot call a statistic {name!r}. Rename it.")
        taken.add(name)
    if not isinstance(rule.search_memory, int) or rule.search_memory < 0:
        raise InputError(f"{kind.__name__}.search_memory must be a count of numbers, such as 100.")
    own_select = kind.select is not Rule.select or not kind._cached_descend
    own_backup = kind.backup is not Rule.backup or kind.backup_kernel is not None
    return Layout(tuple(rule.node_statistics), rule.search_memory, own_select, own_backup)


def find_leaves(rule: Rule, grown: Grown, scratch: Scratch, per_tree: int) -> Array:
    """Descend each tree by `rule`."""
    kind = type(rule)
    in_python = kind.select is not Rule.select
    method = "select" if in_python else "select_kernel"
    require(hasattr(kind, method), rule, "select", "be overridden, or select_kernel be defined")
    leaves = np.empty(len(grown.forest.roots) * per_tree, np.int64)
    work = grown.forest, leaves, scratch
    try:
        if in_python:
            select = _from_python(rule.select, grown, np.integer | int, NoSuchMoveError)
            return leaves[: descend.py_func(*work, select, ())]  # type: ignore[attr-defined]
        if kind._cached_descend:
            return leaves[: kind._cached_descend(*work, rule.constants)]
        return leaves[: _compiled_with(descend, kind.select_kernel)(*work, rule.constants)]
    except NoSuchMoveError:
        require(False, rule, method, "return an index into moves, and not an action")
        raise
    except TypingError as error:
        raise _uncompilable(rule, method, error) from error


def apply_backup(rule: Rule, grown: Grown, scratch: Scratch, leaves: Array) -> None:
    """Let a rule with a backup of its own value the nodes above some leaves."""
    kind = type(rule)
    in_python = kind.backup is not Rule.backup
    work = grown.forest, leaves, scratch
    try:
        if in_python:
            backup = _from_python(rule.backup, grown, np.number | float | int, NoValueError)
            revalue.py_func(*work, backup, ())  # type: ignore[attr-defined]
        else:
            _compiled_with(revalue, kind.backup_kernel)(*work, rule.backup_constants)
    except NoValueError:
        require(False, rule, "backup" if in_python else "backup_kernel", "return a finite number")
    except TypingError as error:
        raise _uncompilable(rule, "backup_kernel", error) from error


def apply_assessment(
    rule: Rule, model: Model, grown: Grown, leaves: Array, expansion: Expansion
) -> None:
    """Give expanded leaves the statistics, weights and values that the rule finds for them."""
    if type(rule).assess is Rule.assess and not rule.node_statistics:
        return
    forest = grown.forest
    parents = forest.nodes["parent"][leaves]
    described = Leaves(
        game=model.game,
        states=expansion.states,
        mover=expansion.mover,
        values=expansion.values,
        exact=expansion.exact,
        outputs=expansion.outputs,
        actions=np.where(parents < 0, -1, forest.nodes["action"][leaves]),
        parent_states=grown.states[np.where(parents < 0, leaves, parents)],
        memory=forest.memory,
        searches=grown.tree_of(leaves),
    )
    answer = rule.assess(described)
    require(isinstance(answer, Mapping), rule, "assess", "return a dict of arrays")
    for name in answer.keys() - {"weight", "values", *grown.statistics}:
        require(False, rule, "assess", f"not return {name!r}, as node_statistics does not name it")
    for column, name in enumerate(grown.statistics):
        promise = f"return {name!r}, which is in node_statistics. Is it in network_outputs too?"
        require(name in answer, rule, "assess", promise)
        forest.statistics[leaves, column] = require_array(
            answer[name], leaves.shape, rule, "assess"
        )
    if "weight" in answer:
        weights = require_array(answer["weight"], leaves.shape, rule, "assess")
        require((weights.astype(np.float32) > 0).all(), rule, "assess", "return weights above 0")
        forest.nodes["own_weight"][leaves] = weights
    if "values" in answer:  # a known result stays as it is, as proofs rest on it
        values = require_array(answer["values"], expansion.values.shape, rule, "assess")
        forest.values[leaves[~expansion.exact]] = values[~expansion.exact]


@cache
def _compiled_with(walk: Any, hook: Any) -> Callable[..., int]:
    """Compile a walk through the tree around a user's kernel.

    Counting references to the forest's arrays would take longer than the walk. Only the user's code
    needs that, as it may make arrays.
    """

    def call(node: Visit, moves: Array, constants: Any) -> Any:
        return hook(node, moves, constants)

    compiled_call = transient_kernel(call, makes_arrays=True)

    def run(forest: Forest, leaves: Array, scratch: Scratch, constants: Any) -> Any:
        return walk(forest, leaves, scratch, compiled_call, constants)

    return transient_kernel(run, makes_arrays=False)


def _uncompilable(rule: Rule, method: str, error: Exception) -> InputError:
    """Keep of Numba's long complaint the cause, and the first place that it names."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    causes = [line for line in text.splitlines() if line.strip() and "Failed in" not in line]
    cause = clip(causes[0].split(" of type ")[0].strip(), 160)
    place = re.search(r'File "(?:.*[/\\])?(.*)", (line \d+)', text)
    where = f" ({place[1]}, {place[2]})" if place else ""
    hint = " A node's own statistics are node.statistics[i]." if "type Visit" in text else ""
    return InputError(f"Numba cannot compile {type(rule).__name__}.{method}{where}: {cause}.{hint}")


def _from_python(
    method: Callable[[Visit, Any], Any], grown: Grown, kind: Any, error: type[Exception]
) -> Callable[[Visit, Array, Any], Any]:
    """Return a rule's method in the form of a kernel. Its answer must be of one `kind`."""

    def call(node: Visit, moves: Array, constants: Any) -> Any:
        answer = method(node._replace(tree=Node(grown, node.tree)), moves.view(np.recarray))
        if not isinstance(answer, kind):
            raise error
        return np.asarray(answer).item()

    return call
