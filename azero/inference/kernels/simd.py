"""Write machine code that works on vectors of floats, through the LLVM that Numba brings.

Numba cannot keep a block of sums in vector registers, which a quick matrix product needs. The
Python here does not compute: it runs once, and leaves instructions behind.
"""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import binding, ir  # type: ignore[import-untyped]
from numba.core.compiler_lock import global_compiler_lock

Value = Any
"""What an instruction gives: a vector, a pointer or an integer."""
_INTEGER = ir.IntType(64)
_LANE = ir.IntType(32)
_FLOAT = ir.FloatType()


@functools.cache
def cpu_has(feature: str) -> bool:
    """Tell whether this CPU has the instructions that LLVM calls `feature`."""
    try:
        return bool(binding.get_host_cpu_features().get(feature))
    except RuntimeError:  # LLVM cannot tell on this system
        return False


class Program:
    """A function in the making. It takes an integer, `count`, and some arrays of float32."""

    def __init__(self, arrays: int, lanes: int) -> None:
        self.lanes = lanes
        self._vector = ir.VectorType(_FLOAT, lanes)
        self._module = ir.Module()
        signature = ir.FunctionType(ir.VoidType(), [_INTEGER] + [_FLOAT.as_pointer()] * arrays)
        function = ir.Function(self._module, signature, "run")
        self.count, *self.arrays = function.args
        self._code = ir.IRBuilder(function.append_basic_block())

    def index(self, start: int, *steps: tuple[Value, int]) -> Value:
        """Return `start` plus the product of each pair in `steps`."""
        total = _INTEGER(start)
        for index, stride in steps:
            total = self._code.add(total, self._code.mul(index, _INTEGER(stride)))
        return total

    def at(self, array: Value, start: int, *steps: tuple[Value, int]) -> Value:
        """Return the rest of an array, from that `index` on."""
        return self._code.gep(array, [self.index(start, *steps)])

    def divide(self, number: Value, divisor: int) -> tuple[Value, Value]:
        by = _INTEGER(divisor)
        return self._code.udiv(number, by), self._code.urem(number, by)

    def if_below(self, number: Value, limit: int, then: Value, otherwise: Value) -> Value:
        """Choose `then` where 0 <= number < limit."""
        inside = self._code.icmp_unsigned("<", number, _INTEGER(limit))
        return self._code.select(inside, then, otherwise)

    def load(self, array: Value) -> Value:
        return self._code.load(self._code.bitcast(array, self._vector.as_pointer()), align=4)

    def load_one(self, array: Value) -> Value:
        """Return an array's first number, in every lane."""
        first = self._code.insert_element(self.filled(0), self._code.load(array), _LANE(0))
        return self._code.shuffle_vector(first, first, ir.VectorType(_LANE, self.lanes)(None))

    def store(self, array: Value, vector: Value) -> None:
        self._code.store(vector, self._code.bitcast(array, self._vector.as_pointer()), align=4)

    def filled(self, number: float) -> Value:
        return self._vector([float(number)] * self.lanes)

    def add(self, one: Value, other: Value) -> Value:
        """Return the sum. With a `multiply` before it, the two become one instruction."""
        return self._code.fadd(one, other, flags=["contract"])

    def multiply(self, one: Value, other: Value) -> Value:
        return self._code.fmul(one, other, flags=["contract"])

    def relu(self, vector: Value) -> Value:
        """Return the vector with 0 for its negative numbers. NaN stays."""
        zero = self.filled(0)
        return self._code.select(self._code.fcmp_ordered("<", vector, zero), zero, vector)

    def where_positive(self, gate: Value, vector: Value) -> Value:
        """Return the vector where `gate` is positive, and 0 elsewhere."""
        zero = self.filled(0)
        return self._code.select(self._code.fcmp_ordered(">", gate, zero), vector, zero)

    @contextlib.contextmanager
    def loop(
        self, stop: Value | int, step: int = 1, carried: list[Value] | None = None
    ) -> Iterator[Value]:
        """Repeat the block for 0, `step` and so on, at least once.

        What the block puts into the list `carried` is there in its next round, and after its last.
        """
        code = self._code
        carried = carried or []
        before = code.block
        body = code.append_basic_block()
        code.branch(body)
        code.position_at_end(body)
        firsts = [_INTEGER(0), *carried]
        index, *carried[:] = variables = [code.phi(first.type) for first in firsts]
        yield index
        following = code.add(index, _INTEGER(step))
        after = code.append_basic_block()
        for variable, first, later in zip(variables, firsts, [following, *carried], strict=True):
            variable.add_incoming(first, before)
            variable.add_incoming(later, code.block)
        limit = _INTEGER(stop) if isinstance(stop, int) else stop
        code.cbranch(code.icmp_signed("<", following, limit), body, after)
        code.position_at_end(after)

    def call_row(self, table: Value, row: Value, arrays: int) -> None:
        """Call another Program. A row of int64 holds its address, its count and its arrays."""
        code = self._code
        numbers = code.bitcast(table, _INTEGER.as_pointer())
        places = [self.at(numbers, column, (row, 2 + arrays)) for column in range(2 + arrays)]
        address, *arguments = map(code.load, places)
        signature = ir.FunctionType(ir.VoidType(), [_INTEGER] * len(arguments))
        code.call(code.inttoptr(address, signature.as_pointer()), arguments)

    def compile(self) -> Callable[..., None]:
        """Return the function, which takes the count and the arrays' addresses."""
        self._code.ret_void()
        with global_compiler_lock:
            module = binding.parse_assembly(str(self._module))
            engine = binding.create_mcjit_compiler(module, _this_machine())
            engine.finalize_object()
            arguments: Sequence[Any] = [ctypes.c_int64] + [ctypes.c_void_p] * len(self.arrays)
            function: Any = ctypes.CFUNCTYPE(None, *arguments)(engine.get_function_address("run"))
        function.engine = engine  # it owns the code
        return function


class ByteProgram(Program):
    """Also works on bytes, with the instructions of AVX-512 VNNI. A float may hold four of them."""

    _WHOLE = ir.VectorType(_LANE, 16)
    _BYTES = ir.VectorType(ir.IntType(8), 16)

    def least(self, one: Value, other: Value) -> Value:
        return self._code.select(self._code.icmp_signed("<", one, other), one, other)

    def no_sums(self) -> Value:
        """Return a vector of whole numbers, all 0."""
        return self._WHOLE(None)

    def add_products(self, sums: Value, unsigned: Value, signed: Value) -> Value:
        """Add to each lane the four products of its bytes in two vectors."""
        operands = [self._code.bitcast(operand, self._WHOLE) for operand in (unsigned, signed)]
        return self._call("llvm.x86.avx512.vpdpbusd.512", sums, *operands)

    def to_floats(self, sums: Value) -> Value:
        return self._code.sitofp(sums, self._vector)

    def load_bytes(self, array: Value, place: Value) -> Value:
        """Return the unsigned bytes from byte `place` on, as floats."""
        return self._code.uitofp(self._code.load(self._bytes(array, place), align=1), self._vector)

    def store_bytes(self, array: Value, place: Value, vector: Value) -> None:
        """Round floats to unsigned bytes, and write them from byte `place` on."""
        code = self._code
        top = self.filled(255)
        within = self.relu(code.select(code.fcmp_ordered("<", vector, top), vector, top))
        whole = code.fptosi(self.add(within, self.filled(0.5)), self._WHOLE)
        code.store(code.trunc(whole, self._BYTES), self._bytes(array, place), align=1)

    def _bytes(self, array: Value, place: Value) -> Value:
        first = self._code.gep(self._code.bitcast(array, ir.IntType(8).as_pointer()), [place])
        return self._code.bitcast(first, self._BYTES.as_pointer())

    def _call(self, name: str, *operands: Value) -> Value:
        signature = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
        return self._code.call(self._module.declare_intrinsic(name, fnty=signature), operands)


def address_of(function: Any) -> int:
    """Return where a compiled Program is, for `call_row`."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _this_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = binding.get_host_cpu_features().flatten() if cpu_has("fma") else ""
    return binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        cpu=binding.get_host_cpu_name() if features else "", features=features, jit=True
    )
