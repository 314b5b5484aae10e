"""Digests and Merkle trees of tensors, on the GPU where they lie.

An input is anything with ``__dlpack__`` or the buffer protocol. Its bytes are those of its elements in C order,
whatever its strides or device. ``digest`` hashes those bytes, and ``fingerprint`` also its shape and dtype.

Work on a GPU's tensor runs on that GPU. Data on the host stays on the CPU, unless ``backend`` is ``"cuda"``, or is
``"auto"`` and this process already uses GPU 0.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, SupportsIndex, TypeVar, cast, overload

from . import _dtypes, _fingerprint, _input, _native
from ._errors import DeviceError, Error, InputError, InputTypeError, LeafIndexError, OutOfMemory, Rejected
from ._native import Digests, Part, Proof, Tree, __version__

__all__ = [
    "DeviceError",
    "Digests",
    "Error",
    "Gpu",
    "InputError",
    "InputTypeError",
    "LeafIndexError",
    "OutOfMemory",
    "Part",
    "Proof",
    "Rejected",
    "Tree",
    "__version__",
    "commit",
    "devices",
    "digest",
    "digest_many",
    "digest_rows",
    "fingerprint",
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
    return _native.digest_many(_input.tensors([("", x)]), hash, backend)[0]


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
    if isinstance(inputs, str | bytes | bytearray) or not isinstance(inputs, Iterable):
        raise InputTypeError(f"digest_many takes a list or dict of arrays, not a {type(inputs).__name__}")
    if _input.is_numpy(inputs):
        # The items of an array of strings have lost their trailing zeros, so the array itself is checked.
        _dtypes.of_numpy(cast(Any, inputs).dtype)
    keyed: Mapping[Any, object] = inputs if isinstance(inputs, Mapping) else dict(enumerate(inputs))
    digests = _native.digest_many(_input.tensors((f"inputs[{key!r}]: ", x) for key, x in keyed.items()), hash, backend)
    return dict(zip(keyed, digests, strict=True)) if keyed is inputs else digests


def fingerprint(x: object, *, backend: _Backend = "auto") -> bytes:
    """One digest of a tensor, or of nested dicts and lists of them, such as a ``state_dict``.

    It binds the names, shapes, dtypes and values. The order of keys, the framework, strides and devices do not count.
    """
    return digest(_fingerprint.encode(x, backend), backend="cpu")


def digest_rows(m: object, hash: str = "blake3", *, backend: _Backend = "auto") -> Digests:
    """The digest of each ``m[i]``, on the device of ``m``. Pass the result to your library's ``from_dlpack``.

    ``m`` is an array, or a list of ``bytes``.
    """
    return _native.digest_rows(_input.rows(m), hash, backend)


def commit(m: object, hash: str | None = None, scheme: str = "sealed", *, backend: _Backend = "auto") -> Tree:
    """The Merkle tree with a leaf for each ``m[i]``, where ``m`` is an array or a list of ``bytes``.

    The hash is BLAKE3, unless the scheme has its own.
    """
    return _native.commit(_input.rows(m), hash, scheme, backend)


def verify(
    proof: Proof,
    root: bytes,
    leaf_count: SupportsIndex | None = None,
    hash: str | None = None,
    scheme: str = "sealed",
    rows: object = None,
    indices: Iterable[SupportsIndex] | None = None,
    *,
    width: SupportsIndex | None = None,
) -> None:
    """Raises ``Rejected`` unless the tree with this root has the proof's leaves.

    With ``indices``, the proof must be about exactly those leaves. With ``rows``, the leaves must be their hashes: one
    row for each of ``indices``, or without that for each of the proof's own, which ascend.

    Every scheme but ``sealed`` needs ``leaf_count``. Under those schemes, a hash with no padding also needs ``width``
    to check ``rows``: the elements of a committed row, or its bytes for a byte hash. Either must agree if it is given.
    """
    source = None if rows is None else _input.rows(rows)
    _native.verify(proof, root, leaf_count, hash, scheme, source, indices, width)


def join(parts: Iterable[Part], hash: str | None = None, scheme: str | None = None) -> bytes:
    """The root of a tree that was built in parts, from the ``part`` of each one's tree, in order.

    Give every part the same power of two of leaves. The last may have fewer. The parts name their hash and scheme,
    which must be ``hash`` and ``scheme`` if those are given.
    """
    return _native.join(parts, hash, scheme)


def devices() -> list[Gpu]:
    """The GPUs that can be used, or none without a driver. This starts the driver."""
    return [Gpu(*fields) for fields in _native.devices()]
