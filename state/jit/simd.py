"""A word vector as one value inside kernels, which LLVM keeps in the widest registers that the CPU has.

Plain loops over arrays vectorize too, but store every intermediate vector to memory.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from state.jit.kernel import kernel

DIMENSIONS = 128
LOOK_AHEAD = 24  # Items between a prefetch and its use, in a loop over a table.
_CACHE_LINE = 64
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, DIMENSIONS)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="WordVector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()
# Kernels call these without the first parameter, which the compiler supplies.
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line. Pages cost memory only once they are written."""
    size = int(np.prod(shape))
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [builder.mul(arguments[1], arguments[1].type(DIMENSIONS))])


def _vector_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())


def _prefetch_bytes(builder: Any, address: Any, size: int) -> None:
    start = builder.bitcast(address, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for offset in range(0, size, _CACHE_LINE):
        builder.call(function, [builder.gep(start, [_INT(offset)]), _INT(0), _INT(3), _INT(1)])


def _lanes(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


@_operation
def load(_: Any, matrix: Any, row: Any) -> Any:
    """The vector at `row` of a contiguous float32 array whose last axis has DIMENSIONS entries."""
    return _vector(matrix, types.intp), lambda *call: call[1].load(_vector_address(*call), align=4)


@_operation
def store(_: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _vector_address(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.intp, _vector), generate


@_operation
def prefetch(_: Any, matrix: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _prefetch_bytes(builder, _address(context, builder, signature, arguments), 4 * DIMENSIONS)

    return types.void(matrix, types.intp), generate


@_operation
def prefetch_item(_: Any, array: Any, index: Any) -> Any:
    """Of any contiguous array, by its flat index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        _prefetch_bytes(builder, builder.gep(data, [arguments[1]]), 1)

    return types.void(array, types.intp), generate


@_operation
def zero(_: Any) -> Any:
    return _vector(), lambda *call: ir.Constant(_VECTOR, None)


@_operation
def add_scaled(_: Any, vector: Any, scale: Any, other: Any) -> Any:
    """vector + scale * other"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scales = _lanes(builder, builder.insert_element(_VECTOR(None), arguments[1], _INT(0)), [0] * DIMENSIONS)
        return builder.fadd(arguments[0], builder.fmul(scales, arguments[2], flags=["contract"]), flags=["contract"])

    return _vector(_vector, types.float32, _vector), generate


@_operation
def dot(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, width = builder.fmul(*arguments, flags=["contract"]), DIMENSIONS
        while width := width // 2:
            halves = (_lanes(builder, sums, list(range(start, start + width))) for start in (0, width))
            sums = builder.fadd(*halves, flags=["contract"])
        return builder.extract_element(sums, _INT(0))

    return types.float32(_vector, _vector), generate


@kernel
def copy_rows(source: np.ndarray, rows: np.ndarray, target: np.ndarray, target_rows: np.ndarray) -> None:
    """Between arrays whose rows are two vectors each."""
    for i in range(len(rows)):
        for side in range(2):
            store(target, 2 * target_rows[i] + side, load(source, 2 * rows[i] + side))
