"""PyTorch's tensors. It exports some that have no memory, and orders only the streams of its current card."""

from collections.abc import Iterable
from typing import Any

from ._errors import InputTypeError
from ._native import Tensor

# DLPack's number for the legacy default stream, which our work waits for.
DEFAULT_STREAM = 1


def plain(torch: Any, x: Any) -> Any:
    """The tensor without the flags that DLPack cannot carry, if all its elements are in memory."""
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        is_distributed = hasattr(x, "to_local")
        remedy = "call to_local() for this rank's shard, or full_tensor()" if is_distributed else "give a plain tensor"
        raise InputTypeError(f"a {type(x).__name__} has no memory of its own; {remedy}")
    if x.layout != torch.strided:
        raise InputTypeError(f"a tensor of layout {x.layout} has no one value for its bytes; call to_dense() first")
    _check_storage(x)
    if x.is_conj() or x.is_neg():
        x = x.resolve_conj().resolve_neg()
    return x.detach() if x.requires_grad else x


def _check_storage(x: Any) -> None:
    span = x.numel()
    if span == 0:
        return
    if not x.is_contiguous():
        span = 1 + sum((length - 1) * stride for length, stride in zip(x.shape, x.stride(), strict=True))
    storage = x.untyped_storage()
    if storage.nbytes() < (x.storage_offset() + span) * x.element_size() or not storage.data_ptr():
        raise InputTypeError("the tensor has no memory: its storage was freed or shrunk, or was never allocated")


def export(torch: Any, x: Any) -> Tensor:
    """Unlike ``__dlpack__``, this orders no stream, and works on any card."""
    return Tensor.from_capsule(torch.to_dlpack(x))


def order_streams(torch: Any, one_of_each_card: Iterable[Any]) -> None:
    """All the tensors on a card share its current stream, so one wait serves them all."""
    for x in one_of_each_card:
        with torch.cuda.device(x.device):
            x.__dlpack__(stream=DEFAULT_STREAM)
