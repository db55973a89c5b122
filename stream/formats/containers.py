"""Opens a file by its content: compressed or not, text, Parquet, a workbook, or a zip archive of these."""

import codecs
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import PurePath
from typing import IO, Any

import xopen

from state.errors import TmrwError
from stream.formats.documents import Document
from stream.formats.options import ReadOptions
from stream.formats.sheets import Parquet, Sheet, worksheets
from stream.formats.tables import Say

Readable = Document | Sheet

_CHUNK = 1 << 18
_MAX_SHARED_STRINGS = 2_000_000_000  # Bytes. A workbook's strings are held in memory.
_PARQUET, _ZIP = re.compile(rb"PAR1[\x00-\x1f]"), re.compile(rb"PK(\x03\x04|\x05\x06)")
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
# Formats of data that puremagic does not know, or names too vaguely.
_SIGNATURES = {
    b"Obj\x01": "an Avro file",
    b"ARROW1\0": "an Arrow (Feather) file",
    b"ORC\n": "an ORC file",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"\xd0\xcf\x11\xe0": "an old (.xls, .doc) or password-protected Office file",
}
_ZIPPED_FORMATS = {
    "mimetype": "an OpenDocument file",
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "xl/workbook.bin": "a binary workbook (.xlsb)",
    "Index/Document.iwa": "a Numbers or Pages document",
}
_DATA_SUFFIXES = {"", ".txt", ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".js", ".parquet", ".xlsx"}
_COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$")
_NO_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^./]|(readme|licen[cs]e|copying|_success)[^/]*$)", re.IGNORECASE)
# An archive from X also holds direct messages and likes, which are not the user's public posts.
_X_TWEETS = re.compile(r"(^|/)data/(tweets?(-part\d+)?|js/tweets/\d{4}_\d\d)\.js$")


def documents(name: str, raw: IO[bytes], options: ReadOptions, say: Say, is_member: bool = False) -> Iterator[Readable]:
    """Each must be read before the next is asked for."""
    with ExitStack() as stack, _translated(name):
        stream: Any = xopen.xopen(raw, "rb", threads=0)
        head = stream.read1(_CHUNK)
        if not (_PARQUET.match(head) or _ZIP.match(head)):
            _refuse_binary(name, head, options)
            yield Document(name, _decoded(name, head, stream, options), options, say)
            return
        # Both keep their index at the end, so they cannot be read from a pipe.
        if stream is not raw or is_member or not raw.seekable():
            raw = stack.enter_context(tempfile.TemporaryFile())
            raw.write(head)
            shutil.copyfileobj(stream, raw)
        raw.seek(0)
        if _PARQUET.match(head):
            yield Parquet(name, raw, options, say)
            return
        archive = zipfile.ZipFile(raw)
        members = {member.filename: member for member in archive.infolist() if not member.is_dir()}
        if kind := next((kind for telltale, kind in _ZIPPED_FORMATS.items() if telltale in members), None):
            raise _not_read(name, kind)
        if "xl/workbook.xml" in members:
            if any(part.file_size > _MAX_SHARED_STRINGS for path, part in members.items() if "sheets/" not in path):
                raise TmrwError(f"{name} holds over {_MAX_SHARED_STRINGS:,} bytes of text: export it as CSV")
            yield from worksheets(name, raw, options, say)
        elif is_member:
            raise _not_read(name, "an archive inside an archive")
        else:
            yield from _members(name, archive, _data_members(name, sorted(members), say), options, say)


def check(name: str, raw: IO[bytes], options: ReadOptions) -> None:
    """Refuses a binary format that is not read."""
    with _translated(name):
        head = xopen.xopen(raw, "rb", threads=0).read(4096)
    if not (_PARQUET.match(head) or _ZIP.match(head)):
        _refuse_binary(name, head, options)


def data_suffix(name: str) -> str:
    """In lower case, and beneath any that names a compression."""
    return PurePath(_COMPRESSED_SUFFIX.sub("", name.lower())).suffix


def _members(
    name: str, archive: zipfile.ZipFile, paths: list[str], options: ReadOptions, say: Say
) -> Iterator[Readable]:
    """Those with no posts are passed over, unless all are such."""
    refusals = []
    for path in paths:
        if archive.getinfo(path).flag_bits & 1:
            raise TmrwError(f"{name} is protected by a password: unzip it first")
        with archive.open(path) as raw:
            inside = documents(f"{name}/{path}", raw, options, say, is_member=True)
            try:
                if isinstance(first := next(inside), Document):
                    first.require_text()
            except TmrwError as error:
                refusals.append(error)
                continue
            for document in chain([first], inside):
                document.is_one_of_several |= len(paths) > 1
                yield document
    if len(refusals) == len(paths):
        raise refusals[0] if refusals else TmrwError(f"{name} holds no file of text, CSV, JSON, Parquet or .xlsx")
    for refusal in refusals:
        say(f"passed over: {refusal}")


def _data_members(name: str, paths: list[str], say: Say) -> list[str]:
    paths = [path for path in paths if not _NO_DATA.search(path)]
    chosen = list(filter(_X_TWEETS.search, paths)) or [path for path in paths if data_suffix(path) in _DATA_SUFFIXES]
    if len(paths) > 1 and chosen:
        say(f"{name}: reading {len(chosen):,} of its {len(paths):,} files: {', '.join(chosen[:10])}")
    return chosen if len(paths) > 1 else paths


def _decoded(name: str, head: bytes, stream: Any, options: ReadOptions) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(options.encoding)("surrogateescape")
    try:
        with _translated(name):
            while head:
                yield decoder.decode(head)
                head = stream.read1(_CHUNK)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise TmrwError(f"{name} is not {options.encoding} text: give the right --encoding") from None


def _refuse_binary(name: str, head: bytes, options: ReadOptions) -> None:
    text = head[:4096].decode(options.encoding, "replace")
    is_binary = len(_CONTROL.findall(text)) > max(1, len(text) // 50)
    if not (is_binary or "\0" in text or "\ufffd" in text[:-1] or head.startswith((b"%PDF-", b"{\\rtf", *_SIGNATURES))):
        return
    if kind := _format_name(head, is_binary):
        raise _not_read(name, kind)
    if is_binary:
        raise TmrwError(
            f"{name} is binary data, or not {options.encoding} text: "
            "give --encoding (such as utf-16), or export it as CSV or JSON"
        )


def _format_name(head: bytes, is_binary: bool) -> str | None:
    import puremagic

    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8)):
        return None
    names = [kind for signature, kind in _SIGNATURES.items() if head.startswith(signature)]
    with suppress(puremagic.PureError):
        # Text may open with a signature by chance, as "BMW" does with a bitmap's.
        names += [
            f"of the format {match.name!r}"
            for match in puremagic.magic_string(head)
            if (is_binary and len(match.byte_match) > 1 and any(match.byte_match))
            or match.extension in (".pdf", ".rtf")
            or (match.offset == 0 and not match.byte_match.isascii() and not match.byte_match[:1].isalnum())
        ]
    return names[0] if names else None


def _not_read(name: str, kind: str) -> TmrwError:
    return TmrwError(f"{name} is {kind}, which is not read: unpack it, or export it as CSV, JSON, Parquet or .xlsx")


@contextmanager
def _translated(name: str) -> Iterator[None]:
    errors = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
    try:
        yield
    except (*errors, xopen.zstd.ZstdError) as error:
        raise TmrwError(f"cannot read {name} to its end: {getattr(error, 'strerror', None) or error}") from None
