"""Integers of more than 64 bits for kernels, so that one number can hold a bit for each point.

Numba has no such type, but LLVM does. In a kernel they have the operators `&`, `|`, `^`, `~`, `<<`,
`>>` and `==`, and a truth value. A shift must be below 64. The functions here do in Python what
their compiled forms do.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from azero.base.arrays import Array

Bits = int
Words = tuple[int, ...]
"""The same number outside a kernel: int64s, the lowest first. Their count is its width."""
_WORD = 64


def to_words(bits: Bits, words: int) -> Words:
    return tuple(np.frombuffer(bits.to_bytes(8 * words, "little"), "<i8").tolist())


def from_words(words: Words) -> Bits:
    return int.from_bytes(np.array(words, "<i8").tobytes(), "little")


def pushed(bits: Bits, flag: bool) -> Bits:
    """Move all bits up by one, and put `flag` into the lowest."""
    return bits << 1 | int(flag)


def lowest(bits: Bits) -> Bits:
    """Keep only the lowest bit that is set."""
    return bits & -bits


def position(bits: Bits) -> int:
    """Return the place of the lowest bit that is set."""
    return lowest(bits).bit_length() - 1


def count(bits: Bits) -> int:
    return bits.bit_count()


def store(bits: Bits, table: Array, row: int) -> None:
    """Write into a row of a contiguous int64[rows, words]."""
    table[row] = to_words(bits, table.shape[1])


def load(like: Bits, table: Array, row: int) -> Bits:
    """Undo `store`. `like` is any number of the same width."""
    return from_words(table[row])


class _BitsType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Bits{width}")
        self.width = width


@register_model(_BitsType)
class _BitsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BitsType) -> None:
        super().__init__(manager, kind, ir.IntType(kind.width))  # type: ignore[no-untyped-call]


def _define(function: Any, others: tuple[Any, ...], result: Any, build: Callable[..., Any]) -> None:
    """Let kernels call `function` on Bits and arguments of the `others` types.

    It returns a `result`, or with None more Bits. `build` gets a Numba context, an LLVM builder,
    the signature and the arguments.
    """

    def type_of(bits: Any) -> Any:
        return (result or bits) if isinstance(bits, _BitsType) else None

    typers = (lambda a: type_of(a), lambda a, b: type_of(a), lambda a, b, c: type_of(a))
    type_callable(function)(lambda context: typers[len(others)])
    lower_builtin(function, _BitsType, *others)(build)


def _define_plain(function: Any, others: tuple[Any, ...], result: Any, build: Any) -> None:
    """The same for a `build` that needs only the builder and the arguments."""
    _define(function, others, result, lambda _, code, __, arguments: build(code, *arguments))


def _distance(code: Any, bits: Any, shift: Any) -> Any:
    """A shift is short. If LLVM knows that, it moves the words in registers."""
    return code.zext(code.and_(shift, shift.type(_WORD - 1)), bits.type)


def _address(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    bits, table, row = arguments
    data = context.make_array(signature.args[1])(context, code, table).data
    first = code.gep(data, [code.mul(row, row.type(bits.type.width // _WORD))])
    return code.bitcast(first, bits.type.as_pointer())


def _store(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    code.store(arguments[0], _address(context, code, signature, arguments), align=8)
    return context.get_dummy_value()


def _load(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    return code.load(_address(context, code, signature, arguments), align=8)


def _join(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    wide = ir.IntType(signature.return_type.width)
    bits = wide(0)
    for index in range(wide.width // _WORD):
        word = code.zext(code.extract_value(arguments[0], index), wide)
        bits = code.or_(bits, code.shl(word, wide(_WORD * index)))
    return bits


def _position(code: Any, bits: Any) -> Any:
    return code.trunc(code.cttz(bits, ir.IntType(1)(0)), ir.IntType(_WORD))


def _pushed(code: Any, bits: Any, flag: Any) -> Any:
    return code.or_(code.shl(bits, bits.type(1)), code.zext(flag, bits.type))


type_callable(from_words)(lambda _: lambda words: _BitsType(_WORD * len(words)))
lower_builtin(from_words, types.UniTuple)(_join)
_BITS, _NUMBER, _ROW = (_BitsType,), (types.Integer,), (types.Array, types.Integer)
for _operator in (operator.and_, operator.iand):
    _define_plain(_operator, _BITS, None, ir.IRBuilder.and_)
for _operator in (operator.or_, operator.ior):
    _define_plain(_operator, _BITS, None, ir.IRBuilder.or_)
for _operator in (operator.xor, operator.ixor):
    _define_plain(_operator, _BITS, None, ir.IRBuilder.xor)
_define_plain(operator.invert, (), None, ir.IRBuilder.not_)
_define_plain(operator.lshift, _NUMBER, None, lambda c, x, n: c.shl(x, _distance(c, x, n)))
_define_plain(operator.rshift, _NUMBER, None, lambda c, x, n: c.lshr(x, _distance(c, x, n)))
_define_plain(operator.eq, _BITS, types.boolean, lambda c, x, y: c.icmp_unsigned("==", x, y))
_define_plain(bool, (), types.boolean, lambda c, x: c.icmp_unsigned("!=", x, x.type(0)))
_define_plain(operator.not_, (), types.boolean, lambda c, x: c.icmp_unsigned("==", x, x.type(0)))
_define_plain(lowest, (), None, lambda c, x: c.and_(x, c.neg(x)))
_define_plain(count, (), types.int64, lambda c, x: c.trunc(c.ctpop(x), ir.IntType(_WORD)))
_define_plain(position, (), types.int64, _position)
_define_plain(pushed, (types.Boolean,), None, _pushed)
_define(store, _ROW, types.none, _store)
_define(load, _ROW, None, _load)
