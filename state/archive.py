"""Named arrays as bytes: safetensors inside one checksummed zstd frame. Nothing in it can run as code."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import safetensors.numpy
import zstandard
from scipy.sparse import csr_array

from state.errors import CorruptData
from state.jit.kernel import kernel

Arrays = dict[str, np.ndarray]
UNCOMPRESSED = -20  # A level for floats, which would shrink by a twelfth at twice the cost.
_PIECE = 1 << 20


def pack(arrays: Mapping[str, np.ndarray], level: int = 1) -> bytes:
    plain = safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    return zstandard.ZstdCompressor(level=level, write_checksum=True).compress(plain)


def unpack(blob: bytes) -> Arrays:
    try:
        return safetensors.numpy.load(b"".join(_pieces(blob)))
    except safetensors.SafetensorError as error:
        raise CorruptData(str(error)) from error


def verify(blob: bytes) -> None:
    """Check the checksum, in little memory."""
    deque(_pieces(blob), maxlen=0)


def _pieces(blob: bytes) -> Iterator[bytes]:
    # Streaming, because a damaged header could otherwise ask for any amount of memory.
    decompressor, whole = zstandard.ZstdDecompressor().decompressobj(), memoryview(blob)
    try:
        for start in range(0, len(blob), _PIECE):
            yield decompressor.decompress(whole[start : start + _PIECE])
    except zstandard.ZstdError as error:
        raise CorruptData(str(error)) from error
    if not decompressor.eof:
        raise CorruptData("it is cut short")


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def from_lines(lines: Iterable[str]) -> np.ndarray:
    return np.frombuffer("\n".join([*lines, ""]).encode(), np.uint8)


def to_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]


def from_table(table: csr_array) -> Arrays:
    """A table of counts with sorted rows, as varints: row lengths, gaps between columns, and counts."""
    gaps = _column_gaps(table.indptr.astype(np.int64), table.indices.astype(np.int32, copy=False))
    lengths, counts = np.diff(table.indptr).astype(np.int64), table.data.astype(np.int64, copy=False)
    return {"lengths": _to_varints(lengths), "gaps": _to_varints(gaps), "counts": _to_varints(counts)}


def to_table(arrays: Arrays, kind: type = np.int64, width: int | None = None) -> csr_array:
    """The table is square, unless a `width` is given."""
    starts = np.append(0, _read_varints(arrays["lengths"], np.int64).cumsum())
    columns, counts = _read_varints(arrays["gaps"], np.int32), _read_varints(arrays["counts"], kind)
    size = len(starts) - 1
    width = width or size
    if not starts[-1] == len(columns) == len(counts) or (np.diff(starts) < 0).any():
        raise CorruptData("a table's rows and cells disagree")
    _add_up_gaps(starts, columns)
    if len(columns) and not 0 <= columns.min() <= columns.max() < width:
        raise CorruptData("a table's cell lies outside it")
    return csr_array((counts, columns, starts.astype(np.int32)), shape=(size, width))


def _read_varints(encoded: np.ndarray, kind: type) -> np.ndarray:
    values: np.ndarray = np.empty(np.count_nonzero(encoded < 128) + 1, kind)
    _from_varints(encoded, values)
    return values[:-1]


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
def _add_up_gaps(starts: np.ndarray, columns: np.ndarray) -> None:
    for row in range(len(starts) - 1):
        column = 0
        for cell in range(starts[row], starts[row + 1]):
            column += columns[np.uint64(cell)]
            columns[np.uint64(cell)] = column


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
def _from_varints(encoded: np.ndarray, values: np.ndarray) -> None:
    count = value = shift = 0
    for byte in encoded:
        value |= (byte & 127) << min(shift, 56)
        values[np.uint64(count)] = value
        is_last = byte < 128
        count += is_last
        value, shift = (0, 0) if is_last else (value, shift + 7)
