"""Inputs whose bytes are not their values, or are not there at all."""

import array
import ctypes
import sys
from types import SimpleNamespace

import hashgrove
import numpy as np
import pytest
from exporter import Exporter
from support import assert_refused, expected

ALIGNED = np.dtype("u1,<u4", align=True)


def verify(rows):
    tree = hashgrove.commit([b"a"])
    hashgrove.verify(tree.open([0]), tree.root, rows=rows)


every_call = pytest.mark.parametrize(
    "call",
    [
        hashgrove.digest,
        hashgrove.digest_rows,
        hashgrove.commit,
        hashgrove.fingerprint,
        verify,
        lambda x: hashgrove.digest_many([x]),
    ],
)


class Padded(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_uint8), ("value", ctypes.c_uint32))


class Dense(ctypes.Structure):
    _fields_ = (("tags", ctypes.c_uint8 * 4), ("value", ctypes.c_uint32))


@every_call
def test_arrays_of_strings_are_refused(call):
    ragged = np.array([b"a", b"bc", b"def"])
    strings = [ragged, ragged.astype("U"), ragged.astype("U").astype("T"), np.zeros(2, "u1,S3")]
    for x in [*strings, memoryview(ragged), array.array("u", "abc")]:
        assert_refused(TypeError, "strings.*list of bytes", call, x)
    assert_refused(TypeError, "strings", hashgrove.digest_many, ragged)


@every_call
def test_padding_is_refused(call):
    nested = np.dtype([("a", "u1"), ("b", ALIGNED, (2,))])
    overlapping = np.dtype({"names": ["a", "b"], "formats": ["u4", "u4"], "offsets": [0, 0], "itemsize": 8})
    records = [np.zeros(2, dtype) for dtype in [ALIGNED, np.dtype("<u4,u1", align=True), nested, overlapping]]
    selected = np.zeros(2, "u4,u4,u4")[["f0", "f2"]]
    for x in [*records, selected, records[0][0], memoryview(records[0]), memoryview(records[1]), (Padded * 2)()]:
        assert_refused(TypeError, "padding", call, x)


@pytest.mark.skipif(np.finfo("g").nmant != 63, reason="only the long double of x86 has padding")
def test_a_long_double_has_padding():
    for x in [np.ones(2, "g"), np.ones(2, "G"), memoryview(np.ones(2, "g"))]:
        assert_refused(TypeError, "padding", hashgrove.digest, x)


def test_records_with_no_gaps_are_hashed():
    records = np.array([(1, [2, 3j], 4)], [("Obj", "u1"), ("s", "c8", (2,)), ("x", ">i8")])
    for x in [records, records[0], memoryview(records), Dense((1, 2, 3, 4), 5), ctypes.c_int32(7)]:
        assert hashgrove.digest(x) == expected(memoryview(x).tobytes())


@every_call
@pytest.mark.parametrize(("data", "byte_offset"), [(0, 0), (64, 0), (1 << 20, 0), (0, 1 << 20)])
def test_an_offset_from_null_is_no_memory(call, data, byte_offset):
    """PyTorch exports such addresses for a slice of a tensor that has no storage."""
    exporter = Exporter(np.zeros((1, 16), "f4"), (1, 0), data, byte_offset)
    assert_refused(TypeError, "no memory", call, exporter)
    assert exporter.exports == 0


class TorchTensor:
    """What the package asks of a tensor of PyTorch before it reads any memory. `test_frameworks.py` has real ones."""

    __torch_dispatch__ = layout = None
    shape = (2, 3)

    def __init__(self, address=4096, storage_bytes=0):
        self.untyped_storage = lambda: SimpleNamespace(data_ptr=lambda: address, nbytes=lambda: storage_bytes)

    numel = staticmethod(lambda: 6)
    stride = staticmethod(lambda: (1, 4))
    storage_offset = staticmethod(lambda: 5)
    element_size = staticmethod(lambda: 4)
    is_contiguous = staticmethod(lambda: False)


class FakeTensor(TorchTensor):
    __torch_dispatch__ = object()


class DTensor(FakeTensor):
    to_local = None


@every_call
def test_a_torch_tensor_with_no_memory_is_refused(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=TorchTensor, strided=None))
    assert_refused(TypeError, r"DTensor.*to_local\(\).*full_tensor\(\)", call, DTensor())
    # The last element is number 5 + 1 + 2 * 4 of the storage, so it ends at byte 60.
    for x in [FakeTensor(), TorchTensor(), TorchTensor(storage_bytes=59), TorchTensor(0, 60)]:
        assert_refused(TypeError, "no memory", call, x)


def test_the_bools_of_a_torch_mask_are_no_indices():
    class Item:
        dtype = "torch.bool"

        def __index__(self):
            return 1

    assert_refused(TypeError, "mask", hashgrove.commit(b"ab").open, [Item()])
