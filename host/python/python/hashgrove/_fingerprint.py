"""The encoding that ``fingerprint`` hashes. ``docs/python.md`` defines it, and a change to it needs a new version."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import NamedTuple

from . import _input, _native
from ._errors import InputError, InputTypeError

_FORMAT = "hashgrove-fingerprint/1"
# This also ends the walk of a container that holds itself.
_MAX_DEPTH = 64


class _Leaf(NamedTuple):
    label: str
    value: object


def encode(x: object, backend: str) -> bytes:
    """All the tensors are hashed in one call, between the walk and the joining of its pieces."""
    pieces = list(_walk(x, "x", 0))
    tensors = _input.tensors(piece for piece in pieces if isinstance(piece, _Leaf))
    headers = [_header(label, tensor) for label, tensor in tensors]
    leaves = map(bytes.__add__, headers, _native.digest_many(tensors, "blake3", backend))
    return _text(_FORMAT) + b"".join(next(leaves) if isinstance(piece, _Leaf) else piece for piece in pieces)


def _walk(x: object, path: str, depth: int) -> Iterator[bytes | _Leaf]:
    if depth > _MAX_DEPTH:
        raise InputError(f"the input is nested more than {_MAX_DEPTH} deep, or contains itself")
    if isinstance(x, tuple) and hasattr(x, "_asdict"):
        x = x._asdict()
    if isinstance(x, Mapping):
        yield b"D" + _number(len(x))
        for encoded, key in sorted((_key(key, path), key) for key in x):
            yield encoded
            yield from _walk(x[key], f"{path}[{key!r}]", depth + 1)
    elif isinstance(x, list | tuple):
        yield b"L" + _number(len(x))
        for index, item in enumerate(x):
            yield from _walk(item, f"{path}[{index}]", depth + 1)
    else:
        yield _Leaf(f"{path}: ", x)


def _key(key: object, path: str) -> bytes:
    if isinstance(key, str):
        return b"S" + _text(key)
    if isinstance(key, Integral):
        return b"I" + _text(str(int(key)))
    raise InputTypeError(f"{path}: a key must be a str or an int, not {key!r}")


def _header(label: str, tensor: _native.Tensor) -> bytes:
    if tensor.dtype is None:
        raise InputTypeError(f"{label}records, raw bytes and big-endian numbers have no fingerprint; convert the array")
    shape = tensor.shape
    return b"T" + _text(tensor.dtype) + b"".join(map(_number, [len(shape), *shape]))


def _number(n: int) -> bytes:
    return n.to_bytes(8, "little")


def _text(text: str) -> bytes:
    encoded = text.encode(errors="surrogatepass")
    return _number(len(encoded)) + encoded
