"""PyTorch, JAX and CuPy on a real GPU. A test is skipped where its library or the GPU is missing."""

import os

import hashgrove
import numpy as np
import pytest
from support import expected, random_array

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def library(name):
    module = pytest.importorskip(name)
    if not hashgrove.devices():
        pytest.skip("needs a GPU")
    return module


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture
def cupy():
    return library("cupy")


@pytest.fixture
def jax():
    return library("jax")


def bytes_of(torch, x):
    dense = x.detach().resolve_conj().resolve_neg().cpu().clone(memory_format=torch.contiguous_format)
    return dense.as_strided((x.numel(),), (1,)).view(torch.uint8).numpy().tobytes()


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_torch_views_of_every_dtype(torch, device):
    raw = torch.randint(0, 256, (6, 70, 1040), dtype=torch.uint8, device=device)
    names = ["uint8", "bfloat16", "float16", "float8_e4m3fn", "float8_e5m2", "float32", "int64", "complex128"]
    for x in [raw > 127, *(raw.view(getattr(torch, name)) for name in names)]:
        views = [
            x,
            x.permute(2, 0, 1),
            x.mT,
            x[1:, ::3, 1::2],
            x[2, 5].expand(4, 3, -1),
            x[0, 0, 0],
            x[:0],
            x[3].diagonal(),
        ]
        for hash in ["blake3", "sha256"]:
            assert hashgrove.digest_many(views, hash) == [expected(bytes_of(torch, view), hash) for view in views], (
                x.dtype
            )


def test_torch_parameters_and_lazy_views(torch):
    z = torch.randn(50, 3, dtype=torch.complex64, device="cuda")
    inputs = {**dict(torch.nn.Linear(300, 7).cuda().named_parameters()), "conj": z.conj(), "neg": z.conj().imag}
    inputs["pinned"] = torch.arange(9).pin_memory()
    assert hashgrove.digest_many(inputs) == {name: expected(bytes_of(torch, x)) for name, x in inputs.items()}
    for x in [torch.eye(3, device="cuda").to_sparse(), torch.eye(3).to_sparse_csr(), torch.empty(3, device="meta")]:
        with pytest.raises(TypeError) as caught:
            hashgrove.digest(x)
        assert isinstance(caught.value, hashgrove.Error)


def test_torch_work_that_is_queued_on_a_side_stream_comes_first(torch):
    x, y = torch.zeros(1 << 20, dtype=torch.uint8, device="cuda"), torch.zeros(9, dtype=torch.uint8, device="cuda")
    for value, stream in enumerate([torch.cuda.Stream(), torch.cuda.default_stream()] * 2, start=1):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
            x.fill_(value)
            y.fill_(value)
            assert hashgrove.digest_many([x, y]) == [expected(bytes([value]) * len(z)) for z in (x, y)]


def test_torch_rows_and_trees_stay_on_the_card(torch):
    m = torch.randint(0, 1 << 30, (100_001, 24), device="cuda")
    for view, hash in [(m, "sha256"), (m[:, 3:20], "blake3"), (m[:24].T, "keccak256"), (m, "poseidon2-babybear-16")]:
        digests, host = torch.from_dlpack(hashgrove.digest_rows(view, hash)), view.cpu().numpy()
        assert (digests.device, digests.dtype, digests.shape) == (m.device, torch.uint8, (len(view), 32))
        assert bytes_of(torch, digests) == hashgrove.digest_rows(host, hash, backend="cpu").tobytes()
        tree = hashgrove.commit(view, hash)
        assert tree.root == hashgrove.commit(host, hash, backend="cpu").root
        hashgrove.verify(tree.open(torch.tensor([5, 20])), tree.root, len(view), hash, rows=view[[5, 20]])


def test_torch_tensors_past_4_gib_need_little_scratch_and_are_released(torch):
    before = torch.cuda.memory_allocated()
    x = torch.randint(-(1 << 15), 1 << 15, (46_349, 46_351), dtype=torch.int16, device="cuda")
    assert hashgrove.digest(x) == expected(x.cpu().numpy().view("u1").reshape(-1))
    # The card is filled up to 256 MiB, so the transposition must fit in that.
    wanted = hashgrove.digest(x.T.contiguous())
    torch.cuda.empty_cache()
    filler = torch.empty(torch.cuda.mem_get_info()[0] - (256 << 20), dtype=torch.uint8, device="cuda")
    assert hashgrove.digest(x.T) == wanted
    with pytest.raises(MemoryError, match="GPU memory"):
        hashgrove.digest_rows(x.view(-1))
    assert hashgrove.digest(x[7]) == expected(bytes_of(torch, x[7]))
    del x, filler
    assert torch.cuda.memory_allocated() == before
    torch.cuda.empty_cache()


def test_cupy_views_and_streams(cupy):
    host = random_array((500, 301), "f4")
    x = cupy.asarray(host)
    for view in [lambda a: a, lambda a: a.T, lambda a: a[::-1, ::-2], lambda a: a[3, 4:5]]:
        assert hashgrove.digest(view(x)) == expected(view(host).tobytes())
    assert cupy.from_dlpack(hashgrove.digest_rows(x)).get().tobytes() == hashgrove.digest_rows(host).tobytes()
    source = 'extern "C" __global__ void late(float* x) { for (long long t = clock64(); clock64() - t < 200000000;); *x = 7; }'
    late, y = cupy.RawKernel(source, "late"), cupy.zeros(1, "f4")
    hashgrove.digest(y)
    with cupy.cuda.Stream(non_blocking=True):
        late((1,), (1,), (y,))
        assert hashgrove.digest(y) == expected(np.float32(7).tobytes())


def test_jax_arrays_that_are_still_being_computed(jax):
    x = jax.random.normal(jax.random.key(1), (4096, 4096))
    for dtype in ["float32", "bfloat16", "float8_e4m3fn", "bool"]:
        y = (x @ x @ x).astype(dtype)
        assert hashgrove.digest(y) == expected(np.asarray(y).tobytes())
    assert (
        np.asarray(jax.numpy.from_dlpack(hashgrove.digest_rows(x))).tobytes()
        == hashgrove.digest_rows(np.asarray(x)).tobytes()
    )
    assert hashgrove.digest(jax.device_put(x[0], jax.devices("cpu")[0])) == expected(np.asarray(x[0]).tobytes())
