"""PyTorch, JAX and CuPy. A test is skipped where its library is missing, or the real GPU that it needs."""

import os

import hashgrove
import ml_dtypes
import numpy as np
import pytest
from support import OnlyDLPack, assert_refused, expected, python, random_array

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SHARED_DTYPES = ["bool", "uint8", "int32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "complex64"]


def needs_cards(count):
    if len(hashgrove.devices()) < count:
        pytest.skip("needs a GPU" if count == 1 else f"needs {count} GPUs")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def card(torch):
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("card")
    return request.param


@pytest.fixture
def cupy():
    needs_cards(1)
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def bytes_of(torch, x):
    dense = x.detach().resolve_conj().resolve_neg().cpu().clone(memory_format=torch.contiguous_format)
    return dense.as_strided((x.numel(),), (1,)).view(torch.uint8).numpy().tobytes()


def fingerprint_of_numpy(dtype):
    x = (np.arange(6) % 2).astype(getattr(ml_dtypes, dtype, dtype)).reshape(2, 3)
    return hashgrove.fingerprint([x, x[0, 1]])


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


def test_torch_parameters_and_lazy_views(torch, device):
    z = torch.randn(50, 3, dtype=torch.complex64, device=device)
    inputs = {**dict(torch.nn.Linear(300, 7).to(device).named_parameters()), "conj": z.conj(), "neg": z.conj().imag}
    if device == "cuda":
        inputs["pinned"] = torch.arange(9).pin_memory()
    assert hashgrove.digest_many(inputs) == {name: expected(bytes_of(torch, x)) for name, x in inputs.items()}
    for x in [torch.eye(3, device=device).to_sparse(), torch.eye(3).to_sparse_csr()]:
        assert_refused(TypeError, "to_dense", hashgrove.digest, x)


def test_torch_tensors_with_no_memory_are_refused(torch, device):
    from torch._subclasses.fake_tensor import FakeTensorMode

    with FakeTensorMode():
        fake = torch.zeros(64, 64, device=device)[32:]
    views = [fake, torch.empty(64, 64, device="meta")[32:]]
    # FSDP frees a parameter's storage in this way.
    for size in [0, 64 * 64 * 8 - 1]:
        x = torch.zeros(64, 64, dtype=torch.complex64, device=device)
        views += [x, x[32:], x.T[32:], x.conj()[32:]]
        x.untyped_storage().resize_(size)
    for index in range(len(views)):
        for call in [hashgrove.digest, hashgrove.digest_rows, hashgrove.commit, hashgrove.fingerprint]:
            # A failing assertion would print its arguments, and printing these tensors reads their memory.
            assert_refused(TypeError, "no memory", lambda call=call, index=index: call(views[index]))
    assert_refused(TypeError, "cannot read|no memory", torch.vmap(hashgrove.digest), torch.zeros(2, 3, device=device))


def test_torch_freed_storage_behind_a_wrapper_is_refused(torch):
    x = torch.zeros(1 << 20)
    wrapped = OnlyDLPack(x[1 << 19 :])
    x.untyped_storage().resize_(0)
    assert_refused(TypeError, "no memory", hashgrove.digest, wrapped)


def test_torch_dtensors_name_their_remedies(torch, device):
    from torch.distributed.tensor import DTensor, Shard, init_device_mesh

    distributed = torch.distributed
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        whole = torch.randn(8, 4, device=device)
        sharded = DTensor.from_local(whole, init_device_mesh(device, (1,)), [Shard(1)])
        for x in [sharded, sharded.chunk(2)[1], torch.nn.Parameter(sharded)]:
            assert_refused(TypeError, r"'w'.*to_local\(\).*full_tensor\(\)", hashgrove.digest_many, {"w": x})
        for x in [sharded.to_local(), sharded.full_tensor()]:
            assert hashgrove.digest(x) == expected(bytes_of(torch, whole))
    finally:
        distributed.destroy_process_group()


def test_torch_masks_are_no_indices(torch, device):
    tree = hashgrove.commit(b"abcd")
    mask = torch.tensor([False, False, True, True], device=device)
    for indices in [mask, list(mask), mask[:, None], mask.byte()]:
        assert_refused(TypeError, "mask", tree.open, indices)
        assert_refused(TypeError, "mask", hashgrove.verify, tree.open([0, 1]), tree.root, indices=indices)
    assert tree.open(mask.nonzero()).indices == [2, 3]


@pytest.mark.parametrize("dtype", SHARED_DTYPES)
def test_torch_has_the_fingerprints_of_numpy(torch, device, dtype):
    x = (torch.arange(6, device=device) % 2).to(getattr(torch, dtype)).reshape(2, 3)
    assert hashgrove.fingerprint([x, x[0, 1]]) == fingerprint_of_numpy(dtype)


@pytest.mark.parametrize("dtype", SHARED_DTYPES)
def test_jax_has_the_fingerprints_of_numpy(jax, dtype):
    x = (jax.numpy.arange(6) % 2).astype(dtype).reshape(2, 3)
    assert hashgrove.fingerprint([x, x[0, 1]]) == fingerprint_of_numpy(dtype)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "complex64"])
def test_cupy_has_the_fingerprints_of_numpy(cupy, dtype):
    x = (cupy.arange(6) % 2).astype(dtype).reshape(2, 3)
    assert hashgrove.fingerprint([x, x[0, 1]]) == fingerprint_of_numpy(dtype)
    assert_refused(TypeError, "mask", hashgrove.commit(b"abc").open, x[0] > 0)


def test_torch_ranks_that_hash_on_the_host_can_still_fork(card):
    code = """
        import os, torch, hashgrove
        m = torch.zeros(1 << 15, 8, dtype=torch.int64)
        hashgrove.commit(m, "rp64-256")
        if os.fork() == 0:
            os._exit(hashgrove.digest(torch.zeros(9, device="cuda")) != hashgrove.digest(bytes(36)))
        print(os.wait()[1])
    """
    assert python(code, RAYON_NUM_THREADS="1") == "0"


def test_torch_host_data_goes_to_a_card_that_is_already_in_use(card):
    code = """
        import torch, hashgrove
        free = torch.cuda.mem_get_info()[0]
        hashgrove.commit(torch.zeros(1 << 20, 8, dtype=torch.int64), "rp64-256")
        print(torch.cuda.mem_get_info()[0] < free)
    """
    # The library keeps some of the card's memory once it has used the card.
    assert python(code, RAYON_NUM_THREADS="1") == "True"


def test_torch_work_on_another_card_comes_first(torch, card):
    needs_cards(2)
    x = torch.zeros(1 << 20, dtype=torch.uint8, device="cuda:1")
    hashgrove.digest(x)
    with torch.cuda.stream(torch.cuda.Stream("cuda:1")):
        torch.cuda._sleep(200_000_000)
        x.fill_(7)
        with torch.cuda.device(0):
            assert hashgrove.digest(x) == expected(bytes([7]) * len(x))


def test_torch_work_that_is_queued_on_a_side_stream_comes_first(torch, card):
    x, y = torch.zeros(1 << 20, dtype=torch.uint8, device="cuda"), torch.zeros(9, dtype=torch.uint8, device="cuda")
    for value, stream in enumerate([torch.cuda.Stream(), torch.cuda.default_stream()] * 2, start=1):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
            x.fill_(value)
            y.fill_(value)
            assert hashgrove.digest_many([x, y]) == [expected(bytes([value]) * len(z)) for z in (x, y)]


def test_torch_rows_and_trees_stay_on_the_card(torch, card):
    m = torch.randint(0, 1 << 30, (100_001, 24), device="cuda")
    for view, hash in [(m, "sha256"), (m[:, 3:20], "blake3"), (m[:24].T, "keccak256"), (m, "poseidon2-babybear-16")]:
        digests, host = torch.from_dlpack(hashgrove.digest_rows(view, hash)), view.cpu().numpy()
        assert (digests.device, digests.dtype, digests.shape) == (m.device, torch.uint8, (len(view), 32))
        assert bytes_of(torch, digests) == hashgrove.digest_rows(host, hash, backend="cpu").tobytes()
        tree = hashgrove.commit(view, hash)
        assert tree.root == hashgrove.commit(host, hash, backend="cpu").root
        hashgrove.verify(tree.open(torch.tensor([5, 20])), tree.root, len(view), hash, rows=view[[5, 20]])


def test_torch_tensors_past_4_gib_need_little_scratch_and_are_released(torch, card):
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
    if jax.default_backend() != "gpu":
        pytest.skip("needs a GPU")
    x = jax.random.normal(jax.random.key(1), (4096, 4096))
    for dtype in ["float32", "bfloat16", "float8_e4m3fn", "bool"]:
        y = (x @ x @ x).astype(dtype)
        assert hashgrove.digest(y) == expected(np.asarray(y).tobytes())
    assert (
        np.asarray(jax.numpy.from_dlpack(hashgrove.digest_rows(x))).tobytes()
        == hashgrove.digest_rows(np.asarray(x)).tobytes()
    )
    assert hashgrove.digest(jax.device_put(x[0], jax.devices("cpu")[0])) == expected(np.asarray(x[0]).tobytes())
