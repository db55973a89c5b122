"""Named arrays as bytes: safetensors inside one checksummed zstd frame. Nothing in it can run as code."""

from collections.abc import Iterable, Mapping

import numpy as np
import safetensors.numpy
import zstandard
from scipy.sparse import csr_array

from state.errors import CorruptData
from state.kernel import kernel

Arrays = dict[str, np.ndarray]
UNCOMPRESSED = -20  # A level for floats, which would shrink by a twelfth at twice the cost.


def pack(arrays: Mapping[str, np.ndarray], level: int = 1) -> bytes:
    plain = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    return zstandard.ZstdCompressor(level=level, write_checksum=True).compress(plain)


def unpack(blob: bytes) -> Arrays:
    try:
        # Streaming, because a damaged header could otherwise ask for any amount of memory.
        decompressor = zstandard.ZstdDecompressor().decompressobj()
        plain = decompressor.decompress(blob)
        if not decompressor.eof:
            raise CorruptData("it is cut short")
        return safetensors.numpy.load(plain)
    except (zstandard.ZstdError, safetensors.SafetensorError) as error:
        raise CorruptData(str(error)) from error


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def from_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join([*lines, ""]).encode(), np.uint8)


def to_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def from_table(table: csr_array) -> Arrays:
    """A square table of counts with sorted rows, as varints: row lengths, gaps between columns, and counts."""
    gaps = _column_gaps(table.indptr.astype(np.int64), table.indices.astype(np.int32, copy=False))
    lengths = np.diff(table.indptr).astype(np.int64)
    return {"lengths": _to_varints(lengths), "gaps": _to_varints(gaps), "counts": _to_varints(table.data)}


def to_table(arrays: Arrays) -> csr_array:
    starts = np.append(0, _from_varints(arrays["lengths"]).cumsum())
    gaps, counts = _from_varints(arrays["gaps"]), _from_varints(arrays["counts"])
    size = len(starts) - 1
    if not starts[-1] == len(gaps) == len(counts):
        raise CorruptData("a table's rows and cells disagree")
    columns = _columns(starts, gaps)
    if len(columns) and not 0 <= columns.min() <= columns.max() < size:
        raise CorruptData("a table's cell lies outside it")
    return csr_array((counts, columns, starts.astype(np.int32)), shape=(size, size))


@kernel
def _column_gaps(starts: np.ndarray, columns: np.ndarray) -> np.ndarray:
    gaps = np.empty(len(columns), np.int64)
    for row in range(len(starts) - 1):
        previous = 0
        for cell in range(starts[row], starts[row + 1]):
            gaps[cell] = columns[cell] - previous
            previous = columns[cell]
    return gaps


@kernel
def _columns(starts: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    columns = np.empty(len(gaps), np.int32)
    for row in range(len(starts) - 1):
        column = 0
        for cell in range(starts[row], starts[row + 1]):
            column += gaps[cell]
            columns[cell] = column
    return columns


@kernel
def _to_varints(values: np.ndarray) -> np.ndarray:
    encoded = np.empty(9 * len(values), np.uint8)  # Pages that are never written cost nothing.
    size = 0
    for value in values:
        while value >= 128:
            encoded[size] = value & 127 | 128
            value >>= 7
            size += 1
        encoded[size] = value
        size += 1
    return encoded[:size]


@kernel
def _from_varints(encoded: np.ndarray) -> np.ndarray:
    values = np.empty(len(encoded), np.int64)
    count = value = shift = 0
    for byte in encoded:
        value |= (byte & 127) << min(shift, 56)
        values[count] = value
        is_last = byte < 128
        count += is_last
        value, shift = (0, 0) if is_last else (value, shift + 7)
    return values[:count]
