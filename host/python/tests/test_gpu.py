"""Tensors on a GPU, which may be the mock driver's. They are exported by hand, so no tensor library is needed."""

import ctypes as c

import hashgrove
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import expected, random_array, views

pytestmark = pytest.mark.skipif(not hashgrove.devices(), reason="needs a GPU, or scripts/with-mock")


class Managed(c.Structure):
    _fields_ = (
        ("data", c.c_uint64),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.c_void_p),
        ("strides", c.c_void_p),
        ("byte_offset", c.c_uint64),
        ("context", c.c_void_p),
        ("deleter", c.CFUNCTYPE(None, c.c_void_p)),
    )


def driver(name, *arguments):
    cuda, context = c.CDLL("libcuda.so.1"), c.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0) == cuda.cuCtxPushCurrent_v2(context) == 0
    assert getattr(cuda, name)(*arguments) == cuda.cuCtxPopCurrent_v2(c.byref(context)) == 0


class OnGpu:
    """A NumPy view, with the same strides in a copy of its memory. The copy is only queued, on the default stream."""

    def __init__(self, x):
        low, high = np.lib.array_utils.byte_bounds(x)
        self.x, self.address, self.exports = x, c.c_uint64(), 0
        driver("cuMemAlloc_v2", c.byref(self.address), c.c_size_t(max(high - low, 1)))
        if x.size:
            driver("cuMemcpyHtoDAsync_v2", self.address, c.c_void_p(low), c.c_size_t(high - low), None)
        self.axes = np.array([x.shape, [stride // x.itemsize for stride in x.strides]], "i8")
        dtype, axes = ("iuf".index(x.dtype.kind), 8 * x.itemsize, 1, 0), self.axes.ctypes.data
        deleter = Managed._fields_[-1][1](self.delete)
        self.managed = Managed(
            self.address.value, (2, 0), x.ndim, dtype, axes, axes + 8 * x.ndim, x.ctypes.data - low, None, deleter
        )

    def delete(self, _):
        self.exports -= 1

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, max_version=None):
        assert stream == 1
        self.exports += 1
        return c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(("PyCapsule_New", c.pythonapi))(
            c.addressof(self.managed), b"dltensor", None
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        driver("cuStreamSynchronize", None)
        driver("cuMemFree_v2", self.address)
        assert self.exports == 0, "the tensor was not released"


def test_a_negative_stride_may_be_exported_as_unsigned():
    x = np.arange(35, dtype="i4").reshape(5, 7)[::-1, ::-2]
    with OnGpu(x) as tensor:
        tensor.axes[1] = [stride % 2**64 // 4 for stride in x.strides]
        assert hashgrove.digest(tensor) == expected(x.tobytes())


@settings(max_examples=60)
@given(views(["u1", "f2", "i4", "f8"], min_dims=1), st.sampled_from(["blake3", "sha256"]))
def test_a_view_on_the_gpu_gives_what_it_gives_on_the_host(x, hash):
    with OnGpu(x) as tensor:
        assert hashgrove.digest_many([tensor, x, tensor], hash) == [expected(x.tobytes(), hash)] * 3
        digests = hashgrove.digest_rows(tensor, hash)
        assert digests.__dlpack_device__() == (2, 0)
        assert np.from_dlpack(digests, device="cpu").tobytes() == hashgrove.digest_rows(x, hash).tobytes()


@pytest.mark.parametrize(("hash", "scheme"), [("blake3", "plain"), ("poseidon2-babybear-16", "plain"), (None, "ssz")])
def test_a_tree_outlives_its_tensor(hash, scheme):
    m = (random_array((4, 37), "u8") >> 34).astype("i8").T
    with OnGpu(m) as tensor:
        tree = hashgrove.commit(tensor, hash, scheme)
    assert (
        tree.root
        == hashgrove.commit(m, hash, scheme, backend="cpu").root
        == hashgrove.commit(m, hash, scheme, backend="cuda").root
    )
    with OnGpu(m[[5, 36]]) as rows:
        hashgrove.verify(tree.open([5, 36]), tree.root, 37, hash, scheme, rows=rows)


def test_a_value_outside_the_field_has_its_place():
    m = np.zeros((3, 5), "i4")
    m[2, 1] = -1
    with OnGpu(m.T) as tensor, pytest.raises(ValueError, match=r"\[1, 2\]"):
        hashgrove.commit(tensor, "poseidon2-koalabear-16")


def test_a_long_tensor_is_streamed_to_the_cpu_for_a_serial_hash():
    x = random_array((300, 301), "i4")
    with OnGpu(x) as whole, OnGpu(x.T) as transposed:
        assert hashgrove.digest_many([whole, transposed], "sha256") == [
            expected(y.tobytes(), "sha256") for y in (x, x.T)
        ]
