"""Digests and Merkle trees of tensors, on the GPU where they lie.

An input is anything with ``__dlpack__`` or the buffer protocol. Its bytes are those of its elements in C order,
whatever its strides or device. Its shape and dtype are not hashed.

Work on a GPU's tensor runs on that GPU. For data on the host, ``backend`` chooses where it runs.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, SupportsIndex, TypeVar, overload

from . import _native
from ._errors import DeviceError, Error, InputError, InputTypeError, LeafIndexError, OutOfMemory, Rejected
from ._input import tensors as _tensors
from ._native import Digests, Proof, Tree, __version__

__all__ = [
    "DeviceError",
    "Digests",
    "Error",
    "Gpu",
    "InputError",
    "InputTypeError",
    "LeafIndexError",
    "OutOfMemory",
    "Proof",
    "Rejected",
    "Tree",
    "__version__",
    "commit",
    "devices",
    "digest",
    "digest_many",
    "digest_rows",
    "join",
    "verify",
]

_Backend = Literal["auto", "cpu", "cuda"]
_Key = TypeVar("_Key")


class Gpu(NamedTuple):
    """A GPU that can be used. Its ordinal is CUDA's, as in ``cuda:0``."""

    ordinal: int
    name: str
    uuid: str
    compute_capability: tuple[int, int]
    total_memory: int


def digest(x: object, hash: str = "blake3", *, backend: _Backend = "auto") -> bytes:
    """The digest of the bytes of ``x``."""
    return _native.digest_many(_tensors([x]), hash, backend)[0]


@overload
def digest_many(  # type: ignore[overload-overlap]
    inputs: Mapping[_Key, object], hash: str = "blake3", *, backend: _Backend = "auto"
) -> dict[_Key, bytes]: ...
@overload
def digest_many(inputs: Iterable[object], hash: str = "blake3", *, backend: _Backend = "auto") -> list[bytes]: ...
def digest_many(
    inputs: Mapping[_Key, object] | Iterable[object], hash: str = "blake3", *, backend: _Backend = "auto"
) -> dict[_Key, bytes] | list[bytes]:
    """The digest of each input, in a few launches for all. A mapping, such as a ``state_dict``, gives a dict."""
    if isinstance(inputs, Mapping):
        return dict(zip(inputs, digest_many(inputs.values(), hash, backend=backend)))
    if isinstance(inputs, (str, bytes, bytearray)) or not isinstance(inputs, Iterable):
        raise InputTypeError(f"digest_many takes a list or dict of arrays, not a {type(inputs).__name__}")
    return _native.digest_many(_tensors(list(inputs)), hash, backend)


def digest_rows(m: object, hash: str = "blake3", *, backend: _Backend = "auto") -> Digests:
    """The digest of each ``m[i]``, on the device of ``m``. Pass the result to your library's ``from_dlpack``."""
    return _native.digest_rows(_tensors([m])[0], hash, backend)


def commit(m: object, hash: str | None = None, scheme: str = "plain", *, backend: _Backend = "auto") -> Tree:
    """The Merkle tree with a leaf for each ``m[i]``. The hash is BLAKE3, unless the scheme has its own."""
    return _native.commit(_tensors([m])[0], hash, scheme, backend)


def verify(
    proof: Proof,
    root: bytes,
    leaf_count: SupportsIndex,
    hash: str | None = None,
    scheme: str = "plain",
    rows: object = None,
    indices: Iterable[SupportsIndex] | None = None,
) -> None:
    """Raises ``Rejected`` unless the tree with this root and leaf count has the proof's leaves.

    With ``indices``, the proof must be about exactly those leaves. With ``rows``, the leaves must be theirs: one row
    for each of ``indices``, or without that for each of the proof's own, which ascend.
    """
    _native.verify(proof, root, leaf_count, hash, scheme, None if rows is None else _tensors([rows])[0], indices)


def join(parts: Iterable[tuple[bytes, SupportsIndex]], hash: str | None = None, scheme: str = "plain") -> bytes:
    """The root of a tree that was built in parts, from each part's root and leaf count, in order.

    Give every part the same power of two of leaves. The last may have fewer.
    """
    return _native.join(parts, hash, scheme)


def devices() -> list[Gpu]:
    """The GPUs that can be used, or none without a driver. This starts the driver."""
    return [Gpu(*fields) for fields in _native.devices()]
