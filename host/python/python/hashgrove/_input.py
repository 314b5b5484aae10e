"""Asks each input for its memory, by DLPack or by the buffer protocol."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from . import _dtypes, _torch
from ._errors import Error, InputTypeError
from ._native import Tensor

# DLPack's device types: the CPU and pinned memory, and then a GPU's own and managed memory.
_HOST = (1, 3)
_CUDA = (2, 13)


def tensors(inputs: Iterable[tuple[str, Any]]) -> list[tuple[str, Tensor]]:
    """Exports the inputs, and orders the default stream of each one's GPU after the work that is queued on it.

    Each has a label, with which the message of its error starts.
    """
    torch = sys.modules.get("torch")
    torch_tensor: Any = getattr(torch, "Tensor", ())
    exported: list[tuple[str, Tensor]] = []
    torch_cards: dict[int, Any] = {}
    for label, x in inputs:
        try:
            if isinstance(x, torch_tensor):
                x = _torch.plain(torch, x)
                exported.append((label, _torch.export(torch, x)))
                if x.is_cuda:
                    torch_cards[x.get_device()] = x
            else:
                exported.append((label, _export(x)))
        except Error as error:
            raise type(error)(f"{label}{error}") from None
        except (BufferError, RuntimeError, TypeError, ValueError) as cause:
            raise InputTypeError(f"{label}cannot read a {type(x).__name__}: {cause}") from cause
    _torch.order_streams(torch, torch_cards.values())
    return exported


def rows(m: object) -> Tensor | list[bytes | bytearray]:
    """An array, whose rows are the messages, or a list of the messages."""
    if not isinstance(m, list | tuple):
        return tensors([("", m)])[0][1]
    for index, message in enumerate(m):
        if not isinstance(message, bytes | bytearray):
            remedy = "encode it first" if isinstance(message, str) else "give a list of bytes, or one array"
            raise InputTypeError(f"message {index} is a {type(message).__name__}; {remedy}")
    return list(m)


def is_numpy(x: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(x, numpy.ndarray | numpy.generic)


def _export(x: Any) -> Tensor:
    if isinstance(x, str):
        raise InputTypeError("a str has no bytes of its own; encode it first")
    if is_numpy(x) and not isinstance(x, bytes):
        return _from_numpy(x)
    if hasattr(x, "__dlpack__"):
        return _from_dlpack(x)
    try:
        view = memoryview(x)
    except TypeError:
        raise InputTypeError(f"a {type(x).__name__} has neither __dlpack__ nor a buffer; give a dense array") from None
    return Tensor.from_buffer(view, _dtypes.of_buffer(view))


def _from_dlpack(x: Any) -> Tensor:
    kind, card = x.__dlpack_device__()
    if kind not in _HOST + _CUDA:
        raise InputTypeError(f"the array is on a device of DLPack type {int(kind)}; copy it to the CPU or a CUDA GPU")
    stream = {"stream": _torch.DEFAULT_STREAM} if kind in _CUDA else {}
    # CuPy orders the streams of its current card, whichever card the array is on.
    cupy: Any = sys.modules.get("cupy")
    with cupy.cuda.Device(card) if isinstance(x, getattr(cupy, "ndarray", ())) else nullcontext():
        try:
            return Tensor.from_capsule(x.__dlpack__(max_version=(1, 0), **stream))
        except TypeError:
            # A producer from before DLPack 1.0 takes no version.
            return Tensor.from_capsule(x.__dlpack__(**stream))


def _from_numpy(x: Any) -> Tensor:
    """NumPy's buffers take more arrays than its DLPack does: any byte order, and strides that are not whole elements."""
    if hasattr(x, "mask"):
        raise InputTypeError("a masked array has no one value for its bytes; call filled() first")
    dtype = _dtypes.of_numpy(x.dtype)
    # Types such as datetime64 and bfloat16 have no format in a buffer, so every array is viewed as plain bytes.
    return Tensor.from_buffer(memoryview(sys.modules["numpy"].asarray(x).view(f"V{x.itemsize}")), dtype)
