"""Tensors on a GPU, which may be the mock driver's. They are exported by hand, so no tensor library is needed."""

import ctypes as c
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import hashgrove
import numpy as np
import pytest
from exporter import Exporter, is_copied
from hypothesis import given, settings
from hypothesis import strategies as st
from support import expected, python, random_array, views

pytestmark = pytest.mark.skipif(not hashgrove.devices(), reason="needs a GPU, or scripts/with-mock")


def driver(name, *arguments):
    cuda, context = c.CDLL("libcuda.so.1"), c.c_void_p()
    assert cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0) == cuda.cuCtxPushCurrent_v2(context) == 0
    assert getattr(cuda, name)(*arguments) == cuda.cuCtxPopCurrent_v2(c.byref(context)) == 0


class OnGpu(Exporter):
    """A NumPy view, with the same strides in a copy of its memory. The copy is only queued, on the default stream."""

    def __init__(self, x):
        low, high = np.lib.array_utils.byte_bounds(x)
        self.address = c.c_uint64()
        driver("cuMemAlloc_v2", c.byref(self.address), c.c_size_t(max(high - low, 1)))
        if x.size:
            driver("cuMemcpyHtoDAsync_v2", self.address, c.c_void_p(low), c.c_size_t(high - low), None)
        super().__init__(x, (2, 0), self.address.value, x.ctypes.data - low)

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


@pytest.mark.parametrize(
    ("hash", "scheme"), [("blake3", "sealed"), ("poseidon2-babybear-16", "sealed"), (None, "plain"), (None, "ssz")]
)
def test_a_tree_outlives_its_tensor(hash, scheme):
    m = (random_array((4, 37), "u8") >> 34).astype("i8").T
    with OnGpu(m) as tensor:
        tree = hashgrove.commit(tensor, hash, scheme)
    assert (
        tree.root
        == hashgrove.commit(m, hash, scheme, backend="cpu").root
        == hashgrove.commit(m, hash, scheme, backend="cuda").root
    )
    assert tree.part == hashgrove.commit(m, hash, scheme).part
    with OnGpu(m[[5, 36]]) as rows:
        hashgrove.verify(tree.open([5, 36]), tree.root, 37, hash, scheme, rows=rows)


def test_a_value_outside_the_field_has_its_place():
    m = np.zeros((3, 5), "i4")
    m[2, 1] = -1
    with OnGpu(m.T) as tensor, pytest.raises(ValueError, match=r"\[1, 2\]"):
        hashgrove.commit(tensor, "poseidon2-koalabear-16")


def test_a_long_tensor_is_streamed_to_the_cpu_for_a_serial_hash():
    x = random_array((600, 601), "i4")
    with OnGpu(x) as whole, OnGpu(x.T) as transposed:
        assert hashgrove.digest_many([whole, transposed], "sha256") == [
            expected(y.tobytes(), "sha256") for y in (x, x.T)
        ]


def test_a_fingerprint_does_not_depend_on_the_device():
    x = random_array((5, 7), "f4")
    with OnGpu(x.T) as tensor:
        assert hashgrove.fingerprint({"a": tensor, "b": x}) == hashgrove.fingerprint({"a": x.T, "b": x})


def test_a_copy_of_digests_on_the_card_is_flagged():
    with OnGpu(random_array((3, 5), "i4")) as tensor:
        digests = hashgrove.digest_rows(tensor)
    assert not is_copied(digests)
    assert is_copied(digests, copy=True)
    assert is_copied(digests, dl_device=(1, 0))


@contextmanager
def entered(log, card):
    log.append(f"enter {card}")
    yield
    log.append(f"leave {card}")


def test_cupy_exports_with_the_card_of_the_array_current(monkeypatch):
    log = []

    class Logged(OnGpu):
        def __dlpack__(self, **request):
            log.append("export")
            return super().__dlpack__(**request)

    cupy = SimpleNamespace(ndarray=Logged, cuda=SimpleNamespace(Device=lambda card: entered(log, card)))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    with Logged(np.arange(3)) as tensor:
        assert hashgrove.digest(tensor) == expected(tensor.x.tobytes())
    assert log == ["enter 0", "export", "leave 0"]


def test_torch_orders_its_stream_with_the_card_of_the_tensor_current(monkeypatch):
    log = []

    class Logged(OnGpu):
        __torch_dispatch__ = layout = None
        is_cuda = True
        requires_grad = False
        is_conj = is_neg = numel = get_device = staticmethod(lambda: 0)

        def __dlpack__(self, stream):
            log.append(f"order before stream {stream}")

    cuda = SimpleNamespace(device=lambda device: entered(log, device[1]))
    torch = SimpleNamespace(Tensor=Logged, strided=None, cuda=cuda, to_dlpack=lambda x: OnGpu.__dlpack__(x, stream=1))
    monkeypatch.setitem(sys.modules, "torch", torch)
    with Logged(np.arange(3)) as tensor:
        assert hashgrove.digest_many([tensor, tensor]) == [expected(tensor.x.tobytes())] * 2
    assert log == ["enter 0", "order before stream 1", "leave 0"]


def test_host_data_leaves_a_loaded_driver_unstarted_so_a_child_of_fork_can_use_the_card():
    code = """
        import ctypes, os, numpy as np, hashgrove
        cuda, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
        m = np.zeros((1 << 15, 8), "u8")
        hashgrove.commit(m, "rp64-256")
        print(cuda.cuDeviceGet(ctypes.byref(count), 0), flush=True)
        if os.fork() == 0:
            os._exit(hashgrove.commit(m[:9], backend="cuda").root != hashgrove.commit(m[:9], backend="cpu").root)
        print(os.wait()[1])
    """
    # 3 is CUDA_ERROR_NOT_INITIALIZED.
    assert python(code, RAYON_NUM_THREADS="1").split() == ["3", "0"]
