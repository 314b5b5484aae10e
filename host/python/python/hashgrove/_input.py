"""Asks each input for its memory, by DLPack or by the buffer protocol."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import Any

from ._errors import Error, InputTypeError
from ._native import Tensor

# DLPack's device types: the CPU and pinned memory, and then a GPU's own and managed memory.
_HOST = (1, 3)
_CUDA = (2, 13)
# DLPack's streams: the legacy default stream, which our work waits for, and none.
_DEFAULT_STREAM = 1
_NO_STREAM = -1
_FIELD_NAMES = re.compile(":[^:]*:")


def tensors(inputs: Sequence[object]) -> list[Tensor]:
    """Exports the inputs, and orders the default stream of each one's GPU after the work that is queued on it."""
    torch = sys.modules.get("torch")
    torch_tensor: Any = getattr(torch, "Tensor", ())
    exported: list[Tensor] = []
    last_on_card: dict[int, Any] = {}
    x: Any = None
    try:
        for x in inputs:
            if not isinstance(x, torch_tensor):
                exported.append(_export(x))
                continue
            x = _plain(x)
            if x.is_cuda:
                # All of PyTorch's tensors on a card share its current stream, so one wait at the end serves them all.
                last_on_card[x.get_device()] = x
                exported.append(_from_torch(torch, x, _NO_STREAM))
            else:
                exported.append(_export(x))
        for x in last_on_card.values():
            _from_torch(torch, x, _DEFAULT_STREAM)
    except Error:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        raise InputTypeError(f"cannot read a {type(x).__name__}: {cause}") from cause
    return exported


def _plain(x: Any) -> Any:
    """A PyTorch tensor without the flags that DLPack cannot carry."""
    if x.is_conj() or x.is_neg():
        x = x.resolve_conj().resolve_neg()
    return x.detach() if x.requires_grad else x


def _from_torch(torch: Any, x: Any, stream: int) -> Tensor:
    try:
        return Tensor.from_capsule(x.__dlpack__(stream=stream))
    except BufferError:
        # PyTorch exports only from its current card.
        with torch.cuda.device(x.device):
            return Tensor.from_capsule(x.__dlpack__(stream=stream))


def _export(x: Any) -> Tensor:
    if isinstance(x, str):
        raise InputTypeError("a str has no bytes of its own; encode it first")
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(x, (numpy.ndarray, numpy.generic)):
        return _from_numpy(numpy, x)
    if hasattr(x, "__dlpack__"):
        return _from_dlpack(x)
    return _from_buffer(x)


def _from_dlpack(x: Any) -> Tensor:
    kind, _ = x.__dlpack_device__()
    if kind not in _HOST + _CUDA:
        raise InputTypeError(f"the array is on a device of DLPack type {int(kind)}; copy it to the CPU or a CUDA GPU")
    stream = {"stream": _DEFAULT_STREAM} if kind in _CUDA else {}
    try:
        return Tensor.from_capsule(x.__dlpack__(max_version=(1, 0), **stream))
    except TypeError:
        # A producer from before DLPack 1.0 takes no version.
        return Tensor.from_capsule(x.__dlpack__(**stream))


def _from_numpy(numpy: Any, x: Any) -> Tensor:
    """NumPy's buffers take more arrays than its DLPack does: any byte order, and strides that are not whole elements."""
    if x.dtype.hasobject:
        raise InputTypeError(f"an array of dtype {x.dtype} holds references to objects; convert it with astype")
    if hasattr(x, "mask"):
        raise InputTypeError("a masked array has no one value for its bytes; call filled() first")
    # Types such as datetime64 and bfloat16 have no format in a buffer, so they are viewed as plain bytes.
    x = numpy.asarray(x)
    return _from_buffer(x if x.dtype.kind in "iu" and x.dtype.isbuiltin != 2 else x.view(f"V{x.itemsize}"))


def _from_buffer(x: Any) -> Tensor:
    try:
        view = memoryview(x)
    except TypeError:
        raise InputTypeError(f"a {type(x).__name__} has neither __dlpack__ nor a buffer; give a dense array") from None
    if "O" in _FIELD_NAMES.sub("", view.format):
        raise InputTypeError("the buffer holds references to objects; give an array of numbers")
    return Tensor.from_buffer(view, view.format)
